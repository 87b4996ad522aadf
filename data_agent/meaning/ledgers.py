"""Money in, money out and their net, wherever a table sets amounts against each other."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from data_agent.glossary import concepts_named, is_a
from data_agent.meaning.card import ColumnCard, Metric, Name
from data_agent.meaning.context import SUMS, Candidate, CardContext
from data_agent.meaning.evidence import known
from data_agent.meaning.measures import column_metric
from data_agent.meaning.names import name_of, same_in_both, worded
from data_agent.meaning.standard import standards
from data_agent.tables.profile import labels
from data_agent.tables.query.spec import Condition, Filter, Measure, Value
from data_agent.tables.sides import Side, sides_of

# The concept of each side's total, in the order that they are reported.
_CONCEPTS: dict[Side, str] = {
    "out": "money_out",
    "debit": "debit",
    "actual": "actual",
    "in": "money_in",
    "credit": "credit",
    "plan": "budget",
}
_ALSO = {
    "money_in": ("revenue", "income", "credit"),
    "money_out": ("spend", "expense", "cost", "debit"),
}
_LEDGER_SIGNS = ("balance", "payee", "transaction", "transaction_type", "bank_account", "ledger_account")


def ledger_metrics(context: CardContext) -> Iterator[Candidate]:
    amounts = [c for c in context.measures if c.money and c.aggregate in SUMS and "`" not in c.name]
    sided = [column for column in amounts if column.name in context.sided]
    actual = next((c for c in sided if not is_a(c.concept, "target", "budget", "forecast")), None)
    plan = next((c for c in sided if is_a(c.concept, "target", "budget")), None)
    movements = list(_movements(context))
    if movements:
        yield from movements
    elif actual:
        yield from _by_label(context, actual, plan)
    elif (credit := context.column("credit")) and (debit := context.column("debit")):
        parts = [Measure(function="sum", column=column.name) for column in (credit, debit)]
        yield Candidate(_difference(worded("net"), "net_flow", parts, [credit.name, debit.name], credit), 2.2)
    elif amount := next((column for column in amounts if _is_signed(context, column)), None):
        sides = zip(("money_in", "money_out"), by_sign(amount.name), strict=True)
        gained, spent = (_part(amount, key, [test], [amount.name]) for key, test in sides)
        # Spending is reported as a positive amount.
        spent = spent.model_copy(update={"formula": f"-`{spent.measures[0].label}`"})
        net = Metric(
            name=worded("net"), key="net_flow", measures=[Measure(function="sum", column=amount.name)]
        )
        shared = spent.model_dump(include={"columns", "style", "unit", "additive"})
        yield from (
            Candidate(spent, 3.5),
            Candidate(gained, 3.4),
            Candidate(net.model_copy(update=shared), 3.3),
        )


def _movements(context: CardContext) -> Iterator[Candidate]:
    """Goods in and goods out, by their amount and their quantity."""
    for name, holder in context.sided.items():
        column = context.columns[name]
        for label, side in sides_of(labels(context.evidence.dataset, holder)).items():
            if side in ("inbound", "outbound") and column.aggregate in SUMS:
                title = worded("part_of", name=column.short, part=same_in_both(str(label)))
                where: list[Filter] = [Condition(column=holder, value=label)]
                measure = Measure(function="sum", column=name, where=where, name=f"{name} ({label})")
                key = None if column.money else "stock_in" if side == "inbound" else "stock_out"
                changes = {"name": title, "measures": [measure], "columns": [name, holder], "key": key}
                yield Candidate(
                    column_metric(column).model_copy(update=changes), 3.6 - 0.1 * (side == "inbound")
                )


def by_sign(column: str) -> tuple[Condition, Condition]:
    """The rows of money in, and of money out."""
    return Condition(column=column, op=">", value=0), Condition(column=column, op="<", value=0)


def has_two_sides(values: np.ndarray, *, is_ledger: bool) -> bool:
    """Refunds make a few sales negative. A ledger has many of each sign, or something else to say so."""
    return bool((values > 0).any() and (values < 0).mean() > (0.15 if is_ledger else 0.5))


def _is_signed(context: CardContext, column: ColumnCard) -> bool:
    named = [context.row.concept, *(other.concept for other in context.columns.values())]
    return context.meaning(column) == "amount" and has_two_sides(
        context.evidence.numbers(column.name), is_ledger=any(is_a(key, *_LEDGER_SIGNS) for key in named)
    )


def _by_label(context: CardContext, amount: ColumnCard, plan: ColumnCard | None) -> Iterator[Candidate]:
    holder = context.sided[amount.name]
    members: dict[Side, list[Value]] = defaultdict(list)
    for label, side in sides_of(labels(context.evidence.dataset, holder)).items():
        members[side].append(label)
    # A trade that was called off moved no money.
    undone = [
        h for key in ("cancelled", "failed") if (h := context.happening(key)) and h.event.columns != [holder]
    ]
    kept = [
        test.opposite()
        for happening in undone
        for test in happening.event.when
        if isinstance(test, Condition)
    ]
    where = {side: [Condition(column=holder, op="in", values=own), *kept] for side, own in members.items()}
    columns = [amount.name, holder]
    # On a statement a debit is money out. In a general ledger it is only a side.
    is_journal = any(is_a(c.concept, "ledger_account", "journal_entry") for c in context.columns.values())
    keys = _CONCEPTS | ({} if is_journal else {"debit": "money_out", "credit": "money_in"})
    parts = {side: _part(amount, keys[side], [*tests], columns) for side, tests in where.items()}
    is_accounts = plan is not None or context.columns[holder].concept == "account_type"
    if is_accounts and "in" in parts:
        parts["in"], parts["out"] = _renamed(parts["in"], "revenue"), _renamed(parts["out"], "costs")
    for at, side in enumerate(_CONCEPTS):
        if side in parts:
            yield Candidate(parts[side], 3.9 - at / 20)
    for more, less in (("in", "out"), ("credit", "debit"), ("actual", "plan")):
        if more in parts and less in parts:
            measures = [*parts[more].measures, *parts[less].measures]
            name, key = (
                (worded("net_result" if is_accounts else "net"), "net_flow")
                if more != "actual"
                else (worded("variance"), "budget_variance")
            )
            net, profit = _difference(name, key, measures, columns, amount), known("net_profit")
            words = [*profit.nouns, "profit", "利润"] if profit and is_accounts and more == "in" else []
            yield Candidate(net.model_copy(update={"words": words}), 4.2 if more == "actual" else 3.6)
    if is_accounts and "in" in parts and "out" in parts:
        yield from _of_a_statement(parts["in"], members["out"], where["out"], amount)
    if plan and "in" in parts and "out" in parts:
        planned: dict[Side, Metric] = {
            side: _part(plan, _CONCEPTS[side], [*where[side]], [plan.name, holder]) for side in ("in", "out")
        }
        yield from _against_plan(parts, planned, amount, plan)


def _of_a_statement(
    revenue: Metric, costs: list[Value], where: list[Condition], amount: ColumnCard
) -> Iterator[Candidate]:
    """Gross profit and operating expenses, where the cost of sales is a type of account of its own."""
    direct = [label for label in costs if "cogs_account" in {c.key for c in concepts_named(str(label))}]
    others = [label for label in costs if label not in direct]
    if not (direct and others):
        return
    cogs, opex = (
        _part(amount, key, [where[0].model_copy(update={"values": own}), *where[1:]], revenue.columns)
        for key, own in (("cogs", direct), ("opex", others))
    )
    gross = _difference(
        _name_of("gross_profit"), "gross_profit", [*revenue.measures, *cogs.measures], revenue.columns, amount
    )
    yield from (
        Candidate(metric, 1.5) for metric in (gross, _share("gross_margin", gross, revenue), opex, cogs)
    )


def _name_of(key: str) -> Name:
    concept = known(key)
    return (
        name_of(concept)
        if concept
        else next(standard.name for standard in standards() if standard.key == key)
    )


def _share(key: str, part: Metric, whole: Metric) -> Metric:
    above = f"({part.formula})" if part.formula else f"`{part.definition}`"
    return Metric(
        name=_name_of(key),
        measures=list({measure.label: measure for measure in (*part.measures, *whole.measures)}.values()),
        formula=f"{above} / `{whole.definition}`",
        key=key,
        columns=list(dict.fromkeys([*part.columns, *whole.columns])),
        style="share",
    )


def _renamed(metric: Metric, key: str) -> Metric:
    return metric.model_copy(update={"name": worded(key)})


def _against_plan(
    actual: dict[Side, Metric], planned: dict[Side, Metric], amount: ColumnCard, plan: ColumnCard
) -> Iterator[Candidate]:
    columns = [amount.name, plan.name, actual["in"].columns[1]]
    for side, expected in planned.items():
        name = worded("variance_of", name=actual[side].name, plan=plan.short)
        pair = [*actual[side].measures, *expected.measures]
        variance = _difference(
            name, "overspend" if side == "out" else f"{expected.key}_variance", pair, columns, amount
        )
        yield Candidate(variance.model_copy(update={"good": expected.good}), 4.1)
        named: dict[str, object] = {
            "name": worded("part_of", name=actual[side].name, part=plan.short),
            "key": None,
            "words": [],
        }
        yield Candidate(expected.model_copy(update=named), 2)
    yield Candidate(_share("budget_used", actual["out"], planned["out"]), 1)
    measures = [part[side].measures[0] for part in (actual, planned) for side in ("in", "out")]
    gained, spent, to_gain, to_spend = (f"coalesce(`{measure.label}`, 0)" for measure in measures)
    name = worded("variance_of", name=worded("net_result"), plan=plan.short)
    net = _difference(name, "budget_variance", measures, columns, amount)
    yield Candidate(
        net.model_copy(
            update={"formula": f"({gained} - {spent}) - ({to_gain} - {to_spend})", "good": "high"}
        ),
        4.5,
    )


def _part(amount: ColumnCard, key: str, where: list[Filter], columns: list[str]) -> Metric:
    concept = known(key)
    assert concept
    name = worded(key) if key in ("money_in", "money_out") else name_of(concept)
    others = filter(None, map(known, _ALSO.get(key, ())))
    return Metric(
        name=name,
        measures=[
            Measure(function="sum", column=amount.name, where=where, name=f"{amount.name} ({name.en})")
        ],
        key=key,
        words=[noun for each in (concept, *others) for noun in each.nouns],
        columns=columns,
        style="money",
        unit=amount.unit,
        good=concept.good,
        additive=True,
    )


def _difference(name: Name, key: str, parts: list[Measure], columns: list[str], amount: ColumnCard) -> Metric:
    """A month with no credits at all still has a net."""
    formula = " - ".join(f"coalesce(`{part.label}`, 0)" for part in parts[:2])
    good = "high" if key == "net_flow" else None
    return Metric(
        name=name,
        measures=parts,
        formula=formula,
        key=key,
        columns=columns,
        style="money",
        unit=amount.unit,
        good=good,
        additive=True,
    )
