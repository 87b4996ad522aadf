"""The filter controls: a test and its values for each filter, and one more to add a filter."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from itertools import islice
from typing import Any

import streamlit as st

from data_agent.core.errors import DataAgentError
from data_agent.language.formats import without_point
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.output import label_of, plain
from data_agent.tables.profile import labels, sample
from data_agent.tables.query.spec import Condition, Filter, Query
from data_agent.tables.wording.describe import describe_filters
from data_agent.ui.builder.question import BuiltQuestion
from data_agent.ui.builder.row import BuilderRow
from data_agent.ui.text import language, t, write

_MOST_VALUES = 1000  # the commonest are listed, and any other can be typed
_GAPS = {"missing": ("missing", False), "present": ("missing", True)}
_TESTS: dict[str, dict[str, tuple[str, bool]]] = {
    "labels": {"is": ("in", False), "is_not": ("in", True), "contains": ("contains", False), **_GAPS},
    "numbers": {
        "at_least": (">=", False), "above": (">", False), "at_most": ("<=", False), "below": ("<", False),
        "equals": ("==", False), **_GAPS,
    },
    "dates": {"from": (">=", False), "until": ("<=", False), "before": ("<", False), **_GAPS},
}  # fmt: skip

Edit = Callable[[Condition], BuiltQuestion | None]


def show(row: BuilderRow) -> None:
    question, unfinished = row.question, f"{row.key}_unfinished"
    filters = question.filters
    pending = st.session_state.get(unfinished)  # a new filter joins the question once it has a value
    for at, item in enumerate([*filters, *([pending] if pending else [])]):

        def edit(new: Condition, at: int = at) -> BuiltQuestion | None:
            st.session_state[unfinished] = None if _is_complete(new) else new
            kept = [*filters[:at], *[new] * _is_complete(new), *filters[at + 1 :]]
            return question.with_filters(kept) if kept != filters else None

        with st.container(horizontal=True, vertical_alignment="bottom", width="content", gap="xsmall"):
            _filter(row, f"filter_{at}", item, edit)
            if at < len(filters):
                row.remove_button(f"filter_{at}", question.with_filters(filters[:at] + filters[at + 1 :]))
    _thresholds(row)

    def add(name: str | None) -> None:
        tests = name and _TESTS[_kind(row.table.column(name))]
        st.session_state[unfinished] = tests and Condition(column=name, op=next(iter(tests.values()))[0])

    bound = row.bind("add_filter", None, add)
    st.selectbox(t("filter"), row.table.names, None, placeholder=t("add_filter"), width=150, **bound)


def _thresholds(row: BuilderRow) -> None:
    """Conditions on the result can be taken away here, and changed under "Edit plan"."""
    having = row.question.asks.having if isinstance(row.question.asks, Query) else []
    for at, item in enumerate(having):
        with st.container(horizontal=True, vertical_alignment="bottom", width="content", gap="xsmall"):
            _in_words(row, item)
            row.remove_button(f"having_{at}", row.question.changed(having=having[:at] + having[at + 1 :]))


def _kind(column: Column) -> str:
    if column.type == "datetime":
        return "dates"
    return "numbers" if column.is_numeric and column.role in ("measure", "date") else "labels"


def _is_complete(item: Condition) -> bool:
    return item.op == "missing" or item.value not in (None, "") or bool(item.values)


def _filter(row: BuilderRow, name: str, item: Filter, edit: Edit) -> None:
    is_plain = isinstance(item, Condition) and not (item.part or item.other_column or item.against)
    if not (isinstance(item, Condition) and is_plain and item.column in row.table.names):
        _in_words(row, item)
        return
    kind = _kind(row.table.column(item.column))
    if kind == "labels" and item.op in ("==", "!=") and item.value is not None:
        negate = item.excludes
        item = Condition(column=item.column, op="in", values=[item.value], negate=negate)
    if (item.op, item.negate) not in _TESTS[kind].values() or not _fits(item.value, kind):
        _in_words(row, item)
        return
    _controls(row, name, item, kind, edit)


def _fits(value: Any, kind: str) -> bool:
    """Whether the kind's widget can hold the value: a date picker cannot hold "2024"."""
    if value is None or kind == "labels":
        return True
    if kind == "numbers":
        return isinstance(value, int | float)
    with suppress(ValueError):
        return date.fromisoformat(str(value)).isoformat() == value
    return False


def _controls(row: BuilderRow, name: str, item: Condition, kind: str, edit: Edit) -> None:
    def retest(test: tuple[str, bool]) -> BuiltQuestion | None:
        op, negate = test
        held = {} if op == "missing" else {"values": item.values} if op == "in" else {"value": item.value}
        return edit(Condition.model_validate({"column": item.column, "op": op, "negate": negate, **held}))

    def hold(value: Any) -> BuiltQuestion | None:
        return edit(item.model_copy(update={"value": value}))

    tests = {t(f"test_{key}"): test for key, test in _TESTS[kind].items()}
    row.one_of(f"{name}_test", item.column, tests, (item.op, item.negate), retest, 125)
    hidden: dict[str, Any] = {"label_visibility": "hidden", "width": 150}
    if item.op == "in":
        _values(row, name, item, edit)
    elif item.op == "contains":
        text = str(item.value or "")
        st.text_input(t("values"), text, **hidden, **row.bind(f"{name}_text", text, hold))
    elif item.op != "missing" and kind == "dates":
        day = date.fromisoformat(str(item.value)) if item.value else None
        bound = row.bind(f"{name}_day", day, lambda day: hold(day and day.isoformat()))
        st.date_input(t("values"), day, date(1900, 1, 1), date(2200, 1, 1), **hidden, **bound)
    elif item.op != "missing":
        is_share = row.table.column(item.column).unit == "%"  # held as a fraction
        scale = 100 if is_share else 1
        number = None if item.value is None else float(item.value) * scale
        bound = row.bind(
            f"{name}_number", number, lambda new: hold(None if new is None else without_point(new / scale))
        )
        icon = ":material/percent:" if is_share else None
        st.number_input(t("values"), value=number, step=1.0, format="%g", icon=icon, **hidden, **bound)


def value_options(table: Dataset, column: str, chosen: Sequence[Any]) -> tuple[dict[str, Any], bool]:
    """A column's values by their labels, with the `chosen` ones, and whether that is all of them."""
    # Counting millions of ids would take longer than the question did.
    is_whole = table.column(column).role == "category" or table.rows == len(sample(table))
    counted = labels(table, column) if is_whole else dict.fromkeys(sample(table)[column].dropna())
    listed = [*sorted(map(plain, islice(counted, _MOST_VALUES)), key=str), *chosen]
    options = {label_of(value, language(), "label"): value for value in listed}
    return options, is_whole and len(counted) <= _MOST_VALUES


def _values(row: BuilderRow, name: str, item: Condition, edit: Edit) -> None:
    options, are_all = value_options(row.table, item.column, item.values)
    row.some_of(
        f"{name}_values",
        t("values"),
        options,
        [options[label_of(value, language(), "label")] for value in item.values],
        lambda values: edit(item.model_copy(update={"values": values})),
        accept_new_options=not are_all,
        label_visibility="hidden",
        placeholder=t("choose_values"),
    )


def _in_words(row: BuilderRow, item: Filter) -> None:
    try:
        text = describe_filters(row.table, [item], language())
    except DataAgentError as error:
        text = error.render(language())
    with st.container(width="content"):
        write(text, "chip")
