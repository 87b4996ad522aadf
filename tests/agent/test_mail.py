import email
import email.policy
import io
import socket

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from pypdf import PdfReader

from data_agent import Conversation, DataAgentError
from data_agent.core.plan import Plan, Step
from data_agent.core.settings import load_settings


class Inbox:
    def __init__(self):
        self.envelopes, self.reply = [], "250 OK"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.options = {
            "smtp_host": "127.0.0.1",
            "smtp_port": self.port,
            "smtp_security": "none",
            "smtp_from": "Reports <reports@example.com>",
        }

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.envelopes.append(envelope)
        return self.reply

    @property
    def mails(self):
        return [email.message_from_bytes(one.content, policy=email.policy.default) for one in self.envelopes]


@pytest.fixture
def inbox():
    inbox = Inbox()
    server = inbox.server = Controller(inbox, "127.0.0.1", inbox.port, server_hostname="localhost")
    server.start()
    yield inbox
    server.stop()


@pytest.fixture
def send(inbox, orders_csv):
    """Mail the table as CSV, approving it if asked."""

    def run(args, **settings):
        chat = Conversation(orders_csv, settings=load_settings(**inbox.options | settings))
        steps = [
            Step(id="load", tool="load_dataset"),
            Step(id="export", tool="export_data", needs=["load"]),
            Step(id="email", tool="send_email", args=args, needs=["export"]),
        ]
        analysis = chat.run(Plan(steps=steps))
        return chat.approve(analysis.id) if analysis.approvals else analysis

    return run


def test_the_last_answer_is_mailed_once_and_only_after_approval(inbox, orders_csv):
    settings = load_settings(**inbox.options)
    chat = Conversation(orders_csv, "kept", settings=settings)
    chat.ask("total revenue by region")
    waiting = chat.ask("email the report to ann@example.com and bo@example.org")
    assert [approval.args for approval in waiting.approvals] == [
        {"to": ["ann@example.com", "bo@example.org"]}
    ]
    assert inbox.mails == []

    reopened = Conversation(id="kept", settings=settings)
    assert reopened.resume(waiting.id).state == "awaiting_approval"
    assert inbox.mails == []
    assert "to ann@example.com and bo@example.org" in reopened.approve(waiting.id).answer
    with pytest.raises(DataAgentError):
        reopened.resume(waiting.id)
    # The first window still shows the question, as would a run killed before it saved the result.
    assert chat.approve(waiting.id).status == "failed"

    (mail,) = inbox.mails
    assert inbox.envelopes[0].rcpt_tos == ["ann@example.com", "bo@example.org"]
    (attachment,) = mail.iter_attachments()
    assert "4,000" in PdfReader(io.BytesIO(attachment.get_content())).pages[0].extract_text()


def test_refused_mail_is_not_sent(inbox, orders_csv):
    chat = Conversation(orders_csv, settings=load_settings(**inbox.options))
    waiting = chat.ask("导出数据，然后发给 ann@example.com")
    assert "未获批准" in chat.approve(waiting.id, False).answer
    assert inbox.mails == []


def test_a_model_s_mail_waits_too_and_gets_a_report(inbox, provider, orders_csv):
    total = {"query": {"measures": [{"function": "sum", "column": "revenue"}]}}
    script = [[("query", total)], [("send_email", {"to": ["ann@example.com"]})], "Done."]
    chat = Conversation(
        orders_csv, settings=provider.settings(*script, **inbox.options, smtp_password="hush")
    )
    waiting = chat.ask("let Ann know how we did")
    assert (waiting.state, inbox.mails) == ("awaiting_approval", [])
    assert chat.approve(waiting.id).status == "answered"
    assert [part.get_content_type() for part in inbox.mails[0].iter_attachments()] == ["application/pdf"]
    assert "hush" not in provider.received


@pytest.mark.parametrize(
    "subject", ["Q3\r\nBcc: eve@example.net", "=?utf-8?q?Q3=0ABcc:_eve@example.net?=", "第三季度报告" * 20]
)
def test_a_subject_stays_text(inbox, send, subject):
    send({"to": ["ann@example.com"], "subject": subject, "message": "你好\n.\nBye"})
    (mail,) = inbox.mails
    assert mail["Subject"] == " ".join(subject.split())
    assert "Bcc" not in mail
    assert mail.get_body().get_content().splitlines()[:3] == ["你好", ".", "Bye"]


@pytest.mark.parametrize("address", ["ann@example.com\n", "ann@example.com, eve@example.net", "ann"])
def test_a_recipient_is_one_address(send, address):
    with pytest.raises(DataAgentError, match=r"to\.0"):
        send({"to": [address]})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"smtp_host": None}, "set SMTP_HOST and SMTP_FROM"),
        ({"shared": True}, "SMTP_DOMAINS"),
        ({"shared": True, "smtp_domains": "example.org, ample.com"}, "outside the domains"),
        ({"smtp_security": None}, "STARTTLS"),  # never falls back to plain text
        ({"smtp_from": "reports"}, "SMTP_FROM is not"),
    ],
)
def test_mail_that_cannot_go_names_the_setting(inbox, send, settings, cause):
    analysis = send({"to": ["ann@example.com"]}, **settings)
    assert (analysis.status, inbox.mails) == ("failed", [])
    assert cause in analysis.answer


@pytest.mark.parametrize(
    ("host", "password", "said"),
    [
        ("localhost", "hush", "Sent"),
        ("localhost", "hush2", "SMTP_PASSWORD"),
        ("127.0.0.1", "hush", "CERTIFICATE"),
    ],
)
def test_the_login_goes_over_verified_tls(inbox, send, tls, host, password, said):
    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == b"hush", handled=False)

    inbox.server.SMTP_kwargs.update(tls_context=tls, auth_required=True, authenticator=check)
    login = {"smtp_user": "reports", "smtp_password": password}
    analysis = send({"to": ["ann@example.com"]}, smtp_host=host, smtp_security=None, **login)
    assert said in analysis.answer
    assert len(inbox.mails) == (said == "Sent")
    assert "hush" not in analysis.turn.model_dump_json()


def test_a_refused_recipient_is_named(inbox, send):
    answer = send({"to": ["ann@example.com", "nobody@example.com"]}).answer
    assert "to ann@example.com." in answer
    assert "refused nobody@example.com" in answer


def test_a_passing_fault_is_not_retried(inbox, send):
    inbox.reply = "451 Try later"
    assert "451" in send({"to": ["ann@example.com"]}).answer
    assert len(inbox.envelopes) == 1
