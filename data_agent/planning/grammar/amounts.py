"""Make amounts, and make amounts of amounts. Each gets a name in the request's language."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from data_agent.glossary import is_a
from data_agent.language import Language, say
from data_agent.meaning.card import Metric
from data_agent.planning.grammar.arithmetic import needs_brackets
from data_agent.planning.grammar.selection import Amount, Where
from data_agent.planning.grammar.table import TableFacts
from data_agent.tables.formulas.expression import quoted, renamed, with_names_replaced
from data_agent.tables.query.spec import Filter, Formula, Function, Measure
from data_agent.tables.roles import default_function
from data_agent.tables.time.dates import SECONDS
from data_agent.tables.wording.describe import describe_filters, describe_measure

Sign = Literal["+", "-", "*", "/"]


@dataclass
class Amounts:
    table: TableFacts
    language: Language

    def say(self, key: str, **values: object) -> str:
        return say(f"questions.{key}", self.language, **values)

    def title(self, amount: Amount) -> str:
        if amount.formula:
            return amount.formula.name
        return describe_measure(amount.measures[0], self.language, self.table.dataset)

    @cached_property
    def rows(self) -> Amount:
        """The count of whatever the table is a list of."""
        key = self.table.card.counts
        return Amount((Measure(function="distinct", column=key) if key else Measure(),), is_bare=True)

    @cached_property
    def occasions(self) -> Amount:
        """What "twice" counts: orders, where each has several lines."""
        card = self.table.card
        keys = [entity.key for entity in card.entities if is_a(entity.concept, "order", "invoice", "receipt")]
        counted = self.count_of(keys[0]) if keys and card.row_concept == "order_line" else self.rows
        return replace(counted, is_bare=False)

    @cached_property
    def leading(self) -> list[Amount]:
        """The table's own metrics, the most important first."""
        amounts = map(self.of_metric, self.table.card.metrics[:8])
        return [replace(amount, is_bare=True) for amount in amounts if amount.key != self.rows.key]

    def of_metric(self, metric: Metric) -> Amount:
        name, first = metric.name.say(self.language), metric.measures[0]
        traits = Amount((), None, tuple(metric.derive), metric.good, metric.date, metric.style == "money")
        if metric.formula:
            formula = metric.as_formula(name)
            labels = {m.label: f"{m.label} *" for m in metric.measures if m.label == name}
            return _relabelled(replace(traits, measures=tuple(metric.measures), formula=formula), labels)
        return replace(traits, measures=(first.model_copy(update={"name": name if first.where else None}),))

    def recalled(self, amount: Amount) -> Amount:
        """A Query does not say whether more of a figure is better, so the card is asked again."""
        card, tests = self.table.card, amount.measures[0].where
        own = [self.of_column(amount.column)] if amount.column in card.columns and not amount.is_count else []
        alike = (
            known
            for known in map(self.of_metric, card.metrics)
            if known.key == amount.key or (amount.derive and known.derive == amount.derive)
        )
        if known := next(alike, None) or next(iter(own), None):
            return replace(amount, good=known.good, is_money=known.is_money)
        return replace(amount, good=self.table.good_of(tests))

    def of_column(self, name: str) -> Amount:
        """As the card would aggregate it."""
        table, described = self.table, self.table.card.columns.get(name)
        metric = table.column_metrics.get(name)
        if metric and not metric.formula:
            return replace(self.of_metric(metric), is_bare=True)
        measure = Measure(function=default_function(table.dataset.column(name)), column=name)
        return Amount(
            (measure,),
            good=described.good if described else None,
            is_money=table.is_money(name),
            is_bare=True,
        )

    def count_of(self, name: str) -> Amount:
        """Of the things that a column names."""
        entity = self.table.card.entity_of(name)
        key = entity.key if entity else name
        return self.rows if self.table.is_unique(key) else Amount((Measure(function="distinct", column=key),))

    def by_function(
        self, amount: Amount, function: Function, percentile: float | None = None
    ) -> Amount | None:
        """None where it has no values to aggregate so."""
        name, table = amount.column, self.table
        if name is None or amount.function == "count":
            return None
        ordered = function in ("min", "max") and table.sort_of(name) in ("date", "year")
        is_code = name in table.sorts and table.sorts[name] in ("entity", "name")
        is_amount = table.is_measure(name) or (
            function != "sum" and (not is_code or function in ("min", "max"))
        )
        if not ordered and not (table.is_number(name) and is_amount):
            return None
        described = table.card.columns.get(name)
        if function == "sum" and described and described.aggregate == "ratio" and not described.money:
            return None
        if function == "sum" and amount.is_bare and amount.function in ("last", "increase"):
            return replace(amount, is_bare=False)  # the total of a balance is not the sum of its readings
        plain = Measure(function=function, column=name, percentile=percentile)
        changed = replace(amount, measures=(plain,), is_bare=False)
        return self.restricted(changed, Where(tuple(amount.measures[0].where)))

    def restricted(self, amount: Amount, where: Where) -> Amount:
        """Over only the rows that pass."""
        if not where.filters:
            return amount
        filters = self.describe(where.filters)

        def named(title: str) -> str:
            return say("query.where", self.language, subject=title, filters=filters)

        titles = {
            m.label: named(describe_measure(m, self.language, self.table.dataset)) for m in amount.measures
        }
        measures = tuple(m.model_copy(update={"where": [*m.where, *where.filters]}) for m in amount.measures)
        formula = amount.formula and amount.formula.model_copy(update={"name": named(amount.formula.name)})
        derive = (*amount.derive, *where.derive)
        changed = replace(
            amount, measures=measures, formula=formula, derive=derive, date=where.date or amount.date
        )
        return _relabelled(changed, titles)

    def describe(self, filters: Sequence[Filter]) -> str:
        return describe_filters(self.table.dataset, filters, self.language)

    def combined(
        self, left: Amount | float, sign: Sign, right: Amount | float, name: str = "", share: bool = False
    ) -> Amount:
        """Arithmetic on totals."""
        if isinstance(left, Amount) and isinstance(right, Amount):
            right = apart_from(right, left.measures)
        sides = [side for side in (left, right) if isinstance(side, Amount)]
        terms = [_as_term(side) for side in (left, right)]
        titles = [self.title(side) if isinstance(side, Amount) else f"{side:,.15g}" for side in (left, right)]
        formula = Formula(
            name=name or _spelt(titles, left, sign, right),
            expression=f" {sign} ".join(terms),
            style="share" if share else "number",
        )
        measures = {measure.label: measure for side in sides for measure in side.measures}
        derive = tuple(formula for side in sides for formula in side.derive)
        return Amount(
            tuple(measures.values()),
            formula,
            derive,
            date=sides[0].date,
            is_money=sides[0].is_money and not share,
            sign="" if name else sign,
        )

    def per_row(self, left: Amount | float, sign: Sign, right: Amount | float) -> Amount | None:
        """Arithmetic on each row's values, which makes a new column."""
        sides = [side for side in (left, right) if isinstance(side, Amount)]
        if not all(side.is_bare and side.column and self.table.is_number(side.column) for side in sides):
            return None
        names = [str(side.column) if isinstance(side, Amount) else f"{side:.15g}" for side in (left, right)]
        terms = [
            quoted(name) if isinstance(side, Amount) else name
            for name, side in zip(names, (left, right), strict=True)
        ]
        sums = [side.function == "sum" for side in sides]
        adds_up = any(sums) if sign == "*" else sign != "/" and all(sums)
        name = _spelt(names, left, sign, right)
        made = self.derived(name, f" {sign} ".join(terms), "sum" if adds_up else "mean", *sides)
        return replace(made, sign=sign)

    def of_each_row(self, ratio: Amount) -> Amount | None:
        """A ratio of totals, such as a margin, as each row has it."""
        is_plain = all(m.column and m.function in ("sum", "mean") and not m.where for m in ratio.measures)
        if not (ratio.formula and is_plain) or ratio.formula.name in self.table.sorts:
            return None
        columns = {measure.label: quoted(str(measure.column)) for measure in ratio.measures}
        expression = with_names_replaced(ratio.formula.expression, columns.__getitem__)
        return self.derived(ratio.formula.name, expression, "mean", ratio)

    def derived(self, name: str, expression: str, function: Function, *inputs: Amount) -> Amount:
        derive = (
            *(formula for amount in inputs for formula in amount.derive),
            Formula(name=name, expression=expression),
        )
        money = any(amount.is_money for amount in inputs)
        return Amount((Measure(function=function, column=name),), derive=derive, is_money=money, is_bare=True)

    def share(self, amount: Amount, part: Where, whole: Where | None = None) -> Amount:
        title = self.table.card.rows.say(self.language) if amount.key == self.rows.key else self.title(amount)
        name = self.say("share", of=title, filters=self.describe(part.filters))
        if whole:
            name = self.say("share_of_whole", share=name, filters=self.describe(whole.filters))
        below = self.restricted(amount, whole) if whole else amount
        return self.combined(self.restricted(amount, part), "/", below, name, share=True)

    def weighted(self, amount: Amount, weight: Amount) -> Amount | None:
        product = self.per_row(replace(amount, is_bare=True), "*", replace(weight, is_bare=True))
        if product is None or not amount.column or amount.column == weight.column:
            return None
        filled = Where.filled(amount.column)
        has_gaps = amount.column not in self.table.facts or self.table.facts[amount.column].missing
        above, below = self.by_function(product, "sum"), self.by_function(weight, "sum")
        if above is None or below is None:
            return None
        name = self.say("weighted", column=amount.column, weight=weight.column)
        is_share = amount.column in self.table.sorts and self.table.dataset.column(amount.column).unit == "%"
        return self.combined(
            above, "/", self.restricted(below, filled) if has_gaps else below, name, is_share
        )

    def in_unit(self, amount: Amount, unit: tuple[str, float], word: str) -> Amount | None:
        own = self.table.unit_of(amount.column)
        if own is None or own[0] != unit[0] or amount.column is None:
            return None
        if own == unit:
            return amount
        if amount.function == "sum" and own[0] == "time" and own[1] < SECONDS["day"] <= unit[1]:
            return None  # a day of work is not 24 hours
        name = self.say("in_unit", column=amount.column, unit=word)
        derive = (
            *amount.derive,
            Formula(name=name, expression=f"{quoted(amount.column)} * {own[1]} / {unit[1]}"),
        )
        return replace(
            amount, measures=(amount.measures[0].model_copy(update={"column": name}),), derive=derive
        )


def _spelt(names: Sequence[str], left: Amount | float, sign: Sign, right: Amount | float) -> str:
    return f" {sign} ".join(
        f"({name})" if isinstance(side, Amount) and needs_brackets(side.sign, sign, is_right) else name
        for name, side, is_right in zip(names, (left, right), (False, True), strict=True)
    )


def _as_term(side: Amount | float) -> str:
    if not isinstance(side, Amount):
        return f"{side:.15g}"
    return f"({side.formula.expression})" if side.formula else quoted(side.label)


def apart_from(amount: Amount, others: Sequence[Measure]) -> Amount:
    """With a new label for any of its measures whose own is taken by a different one."""
    taken = {measure.label: measure for measure in others}
    clashing = [m.label for m in amount.measures if taken.get(m.label, m) != m]
    return _relabelled(amount, {label: f"{label} ({len(others) + 1})" for label in clashing})


def _relabelled(amount: Amount, labels: dict[str, str]) -> Amount:
    if not labels:
        return amount
    measures = tuple(
        m.model_copy(update={"name": labels[m.label]}) if m.label in labels else m for m in amount.measures
    )
    formula = amount.formula
    if formula:
        formula = formula.model_copy(update={"expression": renamed(formula.expression, labels)})
    return replace(amount, measures=measures, formula=formula)
