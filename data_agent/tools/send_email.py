"""The `send_email` tool."""

import re
import smtplib
import ssl
from contextlib import closing, suppress
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from typing import Annotated

from pydantic import Field

from data_agent.core.errors import DataAgentError
from data_agent.core.results import FileRef, Outcome
from data_agent.core.settings import Settings
from data_agent.core.spec import Spec
from data_agent.language import join_words, say
from data_agent.tools import export_report
from data_agent.tools.context import ToolContext

SENDS = True
ADDRESS = r"[A-Za-z0-9_][A-Za-z0-9_.+'-]{0,63}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,8}"
MOST_RECIPIENTS = 20
ATTACHED_MB = 18  # 25 MB once encoded, which is what most servers take
_SECONDS = 30
_IMPLICIT_TLS_PORT = 465
_POLICY = policy.SMTP.clone(refold_source="none", cte_type="7bit")


class Arguments(Spec):
    """E-mail the files that the steps it needs have made, or else a PDF report of their results."""

    to: list[Annotated[str, Field(pattern=f"^{ADDRESS}$")]] = Field(min_length=1, max_length=MOST_RECIPIENTS)
    subject: str = Field("", max_length=200)
    message: str = Field("", max_length=5000, description="Only words that the user asked to include.")


def enabled(settings: Settings) -> bool:
    # Without a list of domains, a shared server would let any visitor write to anyone in its name.
    return bool(settings.smtp_host and settings.smtp_from and (settings.smtp_domains or not settings.shared))


def run(args: Arguments, context: ToolContext) -> Outcome:
    settings, language = context.settings, context.language
    if not enabled(settings):
        raise DataAgentError(
            "mail.needs_domains" if settings.smtp_host and settings.smtp_from else "mail.off"
        )
    recipients = list(dict.fromkeys(args.to))
    _check_domains(recipients, settings)
    files = _attachments(context)
    refused = _deliver(_compose(args, recipients, files, context), recipients, settings)
    reached = [address for address in recipients if address not in refused]
    names = {
        "files": join_words((file.name for file in files), language),
        "to": join_words(reached, language),
    }
    sent = say("mail.sent", language, **names)
    return Outcome(
        summary=sent,
        answer=sent,
        understood_as=say("mail.asked", language, to=join_words(recipients, language)),
        notes=[say("mail.some_refused", language, to=join_words(refused, language))] if refused else [],
        facts={"recipients": len(reached)},
    )


def _check_domains(recipients: list[str], settings: Settings) -> None:
    allowed = re.findall(r"[^\s,;@]+", settings.smtp_domains.lower())
    for address in recipients:
        if allowed and address.rpartition("@")[2].lower() not in allowed:
            raise DataAgentError("mail.domain", address=address, choices=", ".join(allowed))


def _attachments(context: ToolContext) -> list[FileRef]:
    outcomes = [result.outcome for result in context.earlier if result.outcome]
    if not outcomes:
        raise DataAgentError("mail.nothing")
    files = [file for outcome in outcomes for file in outcome.files]
    files = files or export_report.run(export_report.Arguments(), context).files
    if sum(len(context.workspace.files[file.id]) for file in files) > ATTACHED_MB * 1e6:
        raise DataAgentError("mail.too_large", limit=ATTACHED_MB)
    return files


def _sender(settings: Settings) -> str:
    address = parseaddr(settings.smtp_from or "")[1]
    if not re.fullmatch(r"[!-~]+@[!-~]+", address) or not (settings.smtp_from or "").isprintable():
        raise DataAgentError("mail.bad_sender")
    return address


def _compose(args: Arguments, to: list[str], files: list[FileRef], context: ToolContext) -> EmailMessage:
    language = context.language
    table = context.datasets[0].name if context.datasets else files[0].name
    subject = " ".join((args.subject.strip() or say("mail.subject", language, name=table)).split())
    mail = EmailMessage(_POLICY)
    mail["Message-ID"] = make_msgid(domain=_sender(context.settings).rpartition("@")[2])
    mail["From"], mail["To"], mail["Date"] = context.settings.smtp_from, to, formatdate(localtime=True)
    # Encoded here, because assigning it would decode any "=?...?=" that the text itself holds.
    is_plain = subject.isascii() and subject.isprintable() and "=?" not in subject
    mail.set_raw("Subject", Header(subject, "ascii" if is_plain else "utf-8", header_name="Subject").encode())
    attached = say("mail.attached", language, files=join_words((file.name for file in files), language))
    mail.set_content("\n\n".join(filter(None, [args.message, attached])))
    for file in files:
        kind, _, subtype = file.media_type.partition(";")[0].partition("/")
        name = re.sub(r"[^\w .()-]", "_", file.name)
        mail.add_attachment(context.workspace.files[file.id], kind, subtype, filename=name)
    return mail


def _deliver(mail: EmailMessage, recipients: list[str], settings: Settings) -> list[str]:
    """The recipients that the server refused, when it took the others."""
    sender, host, port = _sender(settings), settings.smtp_host or "", settings.smtp_port
    security = settings.smtp_security or ("ssl" if port == _IMPLICIT_TLS_PORT else "starttls")
    domain, handed_over = sender.rpartition("@")[2], False
    try:
        if security == "ssl":
            server: smtplib.SMTP = smtplib.SMTP_SSL(
                host, port, domain, timeout=_SECONDS, context=ssl.create_default_context()
            )
        else:
            server = smtplib.SMTP(host, port, domain, _SECONDS)
        with closing(server):
            if security == "starttls":
                server.starttls(context=ssl.create_default_context())
            if settings.smtp_user and settings.smtp_password:
                server.login(settings.smtp_user, settings.smtp_password.get_secret_value())
            handed_over = True
            refused = server.sendmail(sender, recipients, mail.as_bytes())
            with suppress(OSError):  # the mail has gone, whatever the server says now
                server.quit()
            return list(refused)
    except (smtplib.SMTPAuthenticationError, UnicodeError):
        raise DataAgentError("mail.login") from None
    except smtplib.SMTPNotSupportedError as error:
        raise DataAgentError("mail.unsupported", cause=str(error)) from error
    except smtplib.SMTPRecipientsRefused as error:
        raise DataAgentError("mail.all_refused", to=", ".join(recipients)) from error
    except smtplib.SMTPResponseException as error:
        raise DataAgentError("mail.refused", status=error.smtp_code) from error
    except OSError as error:
        key = "mail.broken_off" if handed_over else "mail.unreachable"
        raise DataAgentError(key, cause=str(error)[:200]) from error
