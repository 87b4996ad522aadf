"""Correct the data card. Each change applies at once, to what is asked from then on."""

from collections.abc import Callable, Mapping
from typing import Any, get_args

import pandas as pd
import streamlit as st
from pydantic import ValidationError

from data_agent.agent.conversation import Conversation
from data_agent.agent.index import Lesson
from data_agent.core.errors import DataAgentError
from data_agent.language.text import capitalised
from data_agent.meaning.card import ColumnCard
from data_agent.meaning.corrections import AddedMetric, ColumnCorrection, Corrections
from data_agent.planning.structure import describe_problems
from data_agent.tables.dataset import Dataset
from data_agent.tables.wording.describe import describe_part
from data_agent.ui import grids, session
from data_agent.ui.text import language, show_error, t, write

_LONGEST_NAME = 60
_AGGREGATES = ("sum", "mean", "last", "increase")
_ROLES = ("category", "id", "date", "text")
_STYLES = get_args(AddedMetric.model_fields["style"].annotation)
_PROBLEM = "card_problem"


def show(conversation: Conversation) -> None:
    table, lesson = conversation.workspace.source(), conversation.lesson()
    if problem := st.session_state.pop(_PROBLEM, None):
        show_error(problem)
    _whole_table(table)
    _columns(table)
    _metrics(lesson.corrections)
    for word, meaning in lesson.terms.items():
        write(t("taught", word=word, meaning=meaning), "muted")
    if lesson != Lesson():
        clear = session.act(Conversation.learn, Lesson())
        st.button(t("clear_corrections"), icon=":material/undo:", type="tertiary", on_click=clear)


def _correcting(change: Callable[[Corrections], Corrections]) -> Callable[[], None]:
    """A widget's callback. What is refused is said in the editor."""

    def apply() -> None:
        conversation = session.current()
        try:
            conversation.correct(change(conversation.lesson().corrections))
        except DataAgentError as error:
            st.session_state[_PROBLEM] = error.render(language())
        except ValidationError as error:
            st.session_state[_PROBLEM] = describe_problems(error)

    return apply


def _whole_table(table: Dataset) -> None:
    card = table.card
    with st.container(horizontal=True, gap="xsmall", key="card_fields"):
        row = card.row.say(language())
        bound = _bound("row", row, lambda text: text.strip() or None)
        st.text_input(t("card_row"), row, max_chars=_LONGEST_NAME, width=170, **bound)
        leads = {capitalised(metric.name.say(language())): metric.name.en for metric in card.metrics}
        _choice("lead", leads, card.metrics[0].name.en, 230)
        if dates := {column.name: column.name for column in table.with_role("date")}:
            _choice("date", dates, card.date, 190)
            months = {str(describe_part("month", month, language())): month for month in range(1, 13)}
            _choice("fiscal_start", months, card.fiscal_start, 170)


def _bound(field: str, shown: Any, meant: Callable[[Any], Any]) -> dict[str, Any]:
    key = f"card_{field}"
    session.hold(key, shown)
    change = _correcting(lambda now: Corrections(**now.model_dump() | {field: meant(st.session_state[key])}))
    return {"key": key, "on_change": change}


def _choice(field: str, options: Mapping[str, Any], now: Any, width: int) -> None:
    shown = next((label for label, value in options.items() if value == now), None)
    bound = _bound(field, shown, options.get)
    at = None if shown is None else list(options).index(shown)
    st.selectbox(t(f"card_{field}"), list(options), at, placeholder="", width=width, **bound)


def _columns(table: Dataset) -> None:
    uses = {t(f"use_{name}"): {"aggregate": name} for name in _AGGREGATES}
    uses |= {t(f"role_{name}"): {"role": name} for name in _ROLES}
    directions = {t(f"good_{name}"): name for name in ("high", "low")}
    cards = sorted(table.card.columns.values(), key=lambda column: column.role != "measure")
    rows = [
        {
            "name": c.name,
            "short": c.short.say(language()),
            "use": _use(c),
            "good": c.good and t(f"good_{c.good}"),
        }
        for c in cards
    ]

    def correct(edits: dict[str, dict[str, Any]]) -> None:
        def fix(edit: dict[str, Any]) -> ColumnCorrection:
            named = {
                "short": (edit.get("short") or "").strip() or None,
                "good": directions.get(edit.get("good", "")),
            }
            return ColumnCorrection.model_validate(named | uses.get(edit.get("use", ""), {}))

        _correcting(lambda now: now.then(Corrections(columns={name: fix(e) for name, e in edits.items()})))()

    config = st.column_config
    # How a column adds up may have been proved from its values, in a way that cannot be chosen.
    choices = list(dict.fromkeys([*uses, *map(_use, cards)]))
    columns = {
        "name": config.TextColumn(t("column"), disabled=True),
        "short": config.TextColumn(t("card_short"), max_chars=_LONGEST_NAME),
        "use": config.SelectboxColumn(t("card_use"), options=choices, required=True),
        "good": config.SelectboxColumn(t("card_good"), options=list(directions)),
    }
    grids.edit_columns(pd.DataFrame(rows), "card_columns", columns, correct, most_rows=7)
    write(t("card_hint"), "hint")


def _use(column: ColumnCard) -> str:
    return t(f"use_{column.aggregate}" if column.aggregate else f"role_{column.role}")


def _metrics(corrections: Corrections) -> None:
    for number, metric in enumerate(corrections.metrics):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            write(f"{metric.name} = {metric.formula}")
            remove = _correcting(lambda now, name=metric.name: _without_metric(now, name))  # type: ignore[misc]
            st.button(t("remove"), key=f"card_remove_{number}", type="tertiary", on_click=remove)
    key, styles = f"card_metric_{len(corrections.metrics)}", {t(f"style_{name}"): name for name in _STYLES}

    def add(now: Corrections) -> Corrections:
        name, formula, style = (
            st.session_state[f"{key}_{part}"].strip() for part in ("name", "formula", "style")
        )
        if not (name and formula):
            raise DataAgentError("ui.metric_needs_both")
        metric = AddedMetric(name=name, formula=formula, style=styles[style])
        return now.then(Corrections(metrics=[metric]))

    with st.form(key, border=False), st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        st.text_input(
            t("new_metric"), key=f"{key}_name", max_chars=_LONGEST_NAME, placeholder=t("name"), width=170
        )
        st.text_input(
            t("formula"), key=f"{key}_formula", placeholder=t("formula_example"), help=t("formula_help")
        )
        st.selectbox(t("shown"), list(styles), key=f"{key}_style", width=130)
        st.form_submit_button(t("add_metric"), on_click=_correcting(add))


def _without_metric(corrections: Corrections, name: str) -> Corrections:
    metrics = [metric for metric in corrections.metrics if metric.name != name]
    lead = None if corrections.lead == name else corrections.lead
    return corrections.model_copy(update={"metrics": metrics, "lead": lead})
