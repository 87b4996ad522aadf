"""The empty page."""

from data_agent.ui import session, sources
from data_agent.ui.text import t, write


def show() -> None:
    write(t("hero"), "hero")
    write(t("lead"), "lead")
    session.show_problem()
    sources.show_all()
