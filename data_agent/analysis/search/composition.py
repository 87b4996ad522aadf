"""Findings that say where a total comes from and when it peaked. They are arithmetic, and claim nothing."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from data_agent.analysis.search.contrasts import group_bars, group_table, label_codes
from data_agent.analysis.study.measures import measured
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.timeseries.unfinished import hold_same_parts
from data_agent.analysis.wording.plotting import plotted
from data_agent.analysis.wording.tables import table_of
from data_agent.core.results import Finding
from data_agent.glossary import concepts, is_a
from data_agent.language import join_words, say, vocabulary
from data_agent.language.formats import format_period, format_share
from data_agent.language.text import capitalised, shorten
from data_agent.meaning.usage import concept_of
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import label_of, plain
from data_agent.tables.profile import labels, profile, sample
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.query.spec import Group, Measure
from data_agent.tables.time.dates import SECONDS, shift
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import timeline

# What a reader expects to be told, so it ranks with a finding that moves a few per cent of the total.
EXPECTED = 0.04
FIRST_SPLIT = 3  # times that, since who is biggest is the first thing that is asked of a total
_PERSONAL = ("gender", "ethnicity", "marital_status")  # seldom what a total is managed by
_NUMBER = re.compile(r"-?[\d.:]+")
_DRAWN = 8
_NAMED = 3
_EVEN = 1.2  # the largest group against the average one
_FEWEST_PERIODS = 3
_FEWEST_CASES = 10
_LEAST_LEAD = 0.04
_TOWERS = 10  # times the average group
_TWINS = 0.8  # of the rows that guessing gets wrong, those that the other column gets right
_DULL = 0.1  # of the most telling split
_SAME = 1.02
_ROWS_PER_CODE = 20
_LARGE_PART = 0.15  # of the total
_LEAST_SWING = 1.2  # the peak against the low


def composition_findings(
    metric: StudiedMetric, columns: Sequence[str], told: Collection[str], most: int = 3
) -> list[Finding]:
    """By the columns that divide the total most tellingly, where none restates another, or one `told`."""
    rows = sample(metric.dataset)
    is_amount = metric.column is not None and metric.measure.function != "distinct"
    values = (
        rows[metric.measure.column].astype(float).fillna(0).to_numpy() if is_amount else np.ones(len(rows))
    )
    columns = [name for name in columns if name not in told and names_groups(metric.table, name)]
    codes = label_codes(rows, [*columns, *told])
    keys = {entity.key for entity in metric.dataset.card.entities}

    def interest(name: str) -> float:
        code = codes[name]
        totals = np.sort(np.bincount(code + 1, values)[1:])[::-1]
        totals = totals[totals > 0]
        if len(totals) < 2 or totals.sum() < 0.5 * values.sum() or totals[0] > 0.9 * totals.sum():
            return 0  # nearly all is no news
        few = min(_NAMED, len(totals) - 1)
        lead = (totals[:few].sum() / totals.sum() - few / len(totals)) * (0.5 if len(totals) == 2 else 1)
        # A later column must be more telling to displace an earlier, more natural one.
        is_named = metric.table.column(name).type == "text"
        readable = 1 if is_named else 0.3 if name in keys else 0.1
        readable *= 0.2 if values.sum() - totals.sum() > totals[0] else 1  # the blanks would lead
        readable *= 0.2 if is_a(concept_of(metric.table, name), *_PERSONAL) else 1
        return (min(lead, 0.3) + 0.02) * 0.8 ** columns.index(name) * readable

    interests = {name: interest(name) for name in columns}
    found: dict[str, Finding] = {}
    for name in sorted(filter(interests.get, columns), key=lambda name: -interests[name])[: 2 * most]:
        if len(found) == most or (found and interests[name] < _DULL * max(interests.values())):
            break
        if found and metric.table.column(name).type != "text" and name not in keys:
            continue  # shares of a grade or an hour do only for want of any other
        if any(_are_twins(codes[name], codes[other]) for other in [*found, *told]):
            continue
        finding = share_finding(metric, name)
        if finding and _says_nothing(finding.facts["segment"][name]):
            continue
        if finding and (not found or finding.weight >= EXPECTED):  # one even split is enough
            weight = finding.weight * FIRST_SPLIT * 0.35 ** len(found)
            found[name] = finding.model_copy(update={"weight": weight})
    return list(found.values())


def names_groups(dataset: Dataset, name: str) -> bool:
    """Remarks, measurements and days of the month are no parts of a business."""
    concept = concept_of(dataset, name)
    if concept:
        is_figure = concepts()[concept].kind == "measure"
        is_figure = is_figure and all(_NUMBER.fullmatch(str(label)) for label in labels(dataset, name))
    else:
        is_figure = dataset.column(name).is_numeric and dataset.card.entity_of(name) is None
    return not (is_yes_or_no(dataset, name) or is_figure or is_a(concept, "comment", "day_of_month"))


def _says_nothing(label: object) -> bool:
    return str(label).strip().casefold() in vocabulary("analyses")["unstated"]


def is_yes_or_no(dataset: Dataset, name: str) -> bool:
    """Its "no" always leads, and names nobody."""
    column = dataset.column(name)
    return column.meaning == "flag" or (column.type != "text" and profile(dataset)[name].distinct <= 2)


def _are_twins(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two columns' codes group the rows alike. Stores within regions do not."""
    pairs, counts = np.unique((first + 1) * (second.max() + 2) + second + 1, return_counts=True)
    for side, code in zip(np.divmod(pairs, second.max() + 2), (second, first), strict=True):
        guessed, commonest = pd.Series(counts).groupby(side).max().sum(), np.bincount(code + 1).max()
        if guessed - commonest < _TWINS * (len(code) - commonest):
            return False
    return True


def share_finding(metric: StudiedMetric, by: str) -> Finding | None:
    language = metric.language
    cells = measured(
        metric.dataset, [Group(column=by)], [metric.measure.model_copy(update={"name": "__total"})]
    )
    totals = (
        cells.set_index(by)["__total"].astype(float).fillna(0).sort_values(ascending=False, kind="stable")
    )
    whole, totals = totals.sum(), totals[totals != 0]
    named = totals[totals.index.notna()]
    overlaps = metric.counts_once and not np.isclose(whole, metric.value())
    if len(named) < 2 or overlaps or whole <= 0 or totals[totals < 0].sum() < -0.1 * whole:
        return None

    is_named = all(isinstance(label, str) for label in named.index[:_NAMED])

    def entry(at: int) -> dict[str, str]:
        label = group_name(metric, by, named.index[at])
        return {
            "label": label,
            "value": metric.show(named.iloc[at]),
            "share": format_share(named.iloc[at] / whole),
        }

    if named.iloc[0] < np.clip(_TOWERS * named.mean(), _LEAST_LEAD * whole / 4, _LEAST_LEAD * whole):
        return None  # the first of hundreds that are much alike
    if metric.counts_rows and named.iloc[0] <= _SAME * named.iloc[-1]:
        return None  # the table was laid out so
    is_even = named.iloc[0] <= _EVEN * named.mean()
    tied = 1 if is_even else int(np.isclose(named, named.iloc[0]).sum())
    if tied >= _NAMED:
        return None  # nobody leads
    others = [len(named) - 1] if is_even else range(tied, min(_NAMED, len(named)))
    listed = join_words((metric.say("findings.share_entry", **entry(at)) for at in others), language)
    things = next((e.many for e in metric.dataset.card.entities if e.key == metric.measure.column), None)
    what = (things or metric.dataset.card.rows).say(language) if metric.counts_rows or things else metric.name
    what = what.removeprefix(say("metric.number_of", "en", rows=""))
    words = {
        **entry(0),
        "column": metric.called(by),
        "others": listed,
        "count": f"{len(named):,}",
        "what": what,
    }
    title = metric.say("findings.share_title_even" if is_even else "findings.share_title", **words)
    key = "share_even" if is_even else "share_tied" if tied > 1 else "share_led"
    text = metric.say(f"findings.{key}", second=entry(1)["label"], **words)
    shown = _with_other(totals.set_axis([label_of(label, language) for label in totals.index]), metric)
    bars = shown.iloc[:-1] if len(totals) > _DRAWN and shown.iloc[-1] > 1.5 * shown.iloc[0] else shown
    note = say("findings.largest_shown", language, shown=len(bars), count=f"{len(named):,}") * (
        bars is not shown
    )
    return Finding(
        kind="distribution",
        title=title,
        text=metric.say("findings.share_by", text=text, **words)
        if is_named or is_even
        else capitalised(text),
        facts={
            "segment": {by: plain(named.index[0])},
            "columns": metric.columns,
            "share": float(named.iloc[0] / whole),
        },
        weight=EXPECTED * (0.15 if is_even else 1),
        chart=metric.chart(
            "bar",
            title,
            [plotted(bars, metric.heading)],
            [by],
            x_label=words["column"],
            note=note,
            is_selection=bars is not shown,
        ),
        evidence=table_of(
            [(words["column"], None), (metric.heading, None), (say("findings.share", language), "share")],
            [(name, value, value / whole) for name, value in shown.items()],
            by=[by],
        ),
        method=say("findings.totals_method", language),
        rows=rows_query(segment_filters({by: plain(named.index[0])})),
    )


def group_name(metric: StudiedMetric, by: str, label: object) -> str:
    """In a sentence that has named the column, only a number needs it again."""
    return shorten(
        " ".join(label.split()) if isinstance(label, str) else metric.segment_name({by: plain(label)}), 60
    )


def _with_other(totals: pd.Series, metric: StudiedMetric) -> pd.Series:
    if len(totals) <= _DRAWN:
        return totals
    names = [
        *totals.index[: _DRAWN - 1],
        *[say("common.other", metric.language)] * (len(totals) - _DRAWN + 1),
    ]
    return totals.groupby(pd.Index(names), sort=False).sum()


def cases_finding(metric: StudiedMetric, by: str) -> Finding | None:
    """For a rate: the group that holds most of the cases, if its own rate is high too."""
    column = metric.measure.column
    measures = [Measure(function="sum", column=column, name="__cases"), Measure(column=column, name="__rows")]
    cells = measured(metric.dataset, [Group(column=by)], measures).set_index(by).astype(float).fillna(0)
    whole, named = cells.sum(), cells[cells.index.notna() & (cells["__rows"] > 0)]
    if len(named) < 2 or whole["__cases"] < _FEWEST_CASES:
        return None
    top = named["__cases"].idxmax()
    own, rest, language = named.loc[top], whole - named.loc[top], metric.language
    if own["__cases"] * rest["__rows"] <= 1.2 * rest["__cases"] * own["__rows"]:
        return None  # it is only the largest group
    expected = own["__rows"] * whole["__cases"] / whole["__rows"]
    noise = expected * (1 - whole["__cases"] / whole["__rows"]) * rest["__rows"] / whole["__rows"]
    if own["__cases"] - expected < 2 * noise**0.5:
        return None  # a few cases either way would turn it round
    words = {
        "where": metric.condition(by, plain(top)),
        "column": metric.called(by),
        "count": f"{own['__rows']:,.0f}",
    }
    words |= {"cases": f"{own['__cases']:,.0f}", "all": f"{whole['__cases']:,.0f}"}
    words |= {
        "value": metric.show(own["__cases"] / own["__rows"]),
        "rest": metric.show(rest["__cases"] / rest["__rows"]),
    }
    largest = named.nlargest(_DRAWN, "__cases").rename(lambda label: label_of(label, language))
    rates = (largest["__cases"] / largest["__rows"]).sort_values(ascending=False)
    title = metric.say("findings.cases_title", **words)
    return Finding(
        kind="distribution",
        title=title,
        text=metric.say("findings.cases", **words),
        facts={"segment": {by: plain(top)}, "columns": metric.columns, "cases": float(own["__cases"])},
        weight=EXPECTED * 2,
        chart=group_bars(metric, title, rates, label_of(top, language), by, len(named)),
        evidence=group_table(metric, by, rates, largest["__rows"][rates.index].tolist()),
        method=say("findings.cases_method", language),
        rows=rows_query(segment_filters({by: plain(top)})),
    )


def evenness_finding(metric: StudiedMetric, by: str) -> Finding | None:
    """That an average or a rate is much the same in every group, where a reader would suspect otherwise."""
    named = {"__value": metric.measure, "__rows": Measure()}
    measures = [measure.model_copy(update={"name": name}) for name, measure in named.items()]
    cells = measured(metric.dataset, [Group(column=by)], measures).dropna().set_index(by).astype(float)
    values = cells["__value"].sort_values(ascending=False, kind="stable")
    if len(values) < 2 or cells["__rows"].min() < _FEWEST_CASES:
        return None
    # A rate of 90% against one of 99% is ten times the failures.
    sides = [values, 1 - values] if metric.style == "share" else [values]
    if not all(0 < side.min() < side.max() <= _EVEN * side.min() for side in sides):
        return None
    high, low = (group_name(metric, by, label) for label in values.index[[0, -1]])
    values = values.rename(lambda label: label_of(label, metric.language))
    words = {"column": metric.called(by), "high": high, "low": low}
    words |= metric.pair(values.iloc[0], values.iloc[-1])
    title = metric.say("findings.alike_title", **words)
    return Finding(
        kind="distribution",
        title=title,
        text=metric.say("findings.alike", **words),
        facts={"columns": metric.columns, "highest": float(values.iloc[0]), "lowest": float(values.iloc[-1])},
        weight=EXPECTED,
        chart=metric.chart("bar", title, [plotted(values, metric.heading)], [by], x_label=words["column"]),
        method=say("findings.alike_method", metric.language),
        rows=rows_query([]),
    )


def parties(metric: StudiedMetric) -> list[str]:
    """The columns that name the suppliers, products and the like that recur."""
    facts, entities = profile(metric.table), metric.dataset.card.entities
    names = (
        e.label or e.key
        for e in entities
        if e.concept and not e.is_row and e.key != metric.dataset.card.counts
    )

    def recurs(name: str) -> bool:
        # A code on a few rows each is an order's or a document's, and no party to it.
        rows_each = _ROWS_PER_CODE if metric.table.column(name).role == "id" else 1.2
        return 2 <= facts[name].distinct <= min(facts[name].present / rows_each, 50_000)

    return [name for name in names if name in facts and recurs(name)]


def peak_finding(metric: StudiedMetric) -> Finding | None:
    """The highest and the lowest complete period of a total."""
    if not metric.additive or SECONDS[metric.grain] < SECONDS["day"]:
        return None
    grains = ["month", metric.grain] if SECONDS[metric.grain] < SECONDS["month"] else [metric.grain]
    if timeline(metric.dataset, metric.date).grain == "week":
        grains = ["week"]  # or the peak would be a month that holds five of them
    series = next((s for s in map(metric.series, grains) if s.complete.count() >= _FEWEST_PERIODS), None)
    if series is None or (values := series.complete[series.rows > 0].dropna()).nunique() < 2:
        return None
    if metric.counts_rows and values.mean() < _FEWEST_CASES:
        return None
    if 0 < values.max() < _LEAST_SWING * values.min():
        return None  # little more than the months' lengths would give
    if not hold_same_parts(metric.dataset, metric.date, (values.idxmax().year, values.idxmin().year)):
        return None
    language, words = metric.language, {"unit": say(f"trend.{series.grain}", metric.language)}
    for side, start in (("high", values.idxmax()), ("low", values.idxmin())):
        words |= {
            side: format_period(start, series.grain, language),
            f"{side}_value": metric.show(values[start]),
        }
    words["High"] = capitalised(words["high"])
    every = series.complete.dropna()
    # A low at either end may be a slow start or a late entry, and beside empty periods it is no low at all.
    has_low = len(every) == len(values) and values.idxmin() not in every.index[[0, -1]]
    share = values.max() / (metric.value() or np.nan)
    key = "peak" if has_low else "peak_share" if _LARGE_PART <= share <= 1 else "peak_alone"
    words |= {"usual": metric.show(values.mean()), "share": format_share(share)}
    peak = TimeSpan(values.idxmax(), shift(values.idxmax(), series.grain, 1))
    return Finding(
        kind="distribution",
        title=metric.say("findings.peak_title", **words),
        text=metric.say(f"findings.{key}", **words),
        facts={
            "columns": metric.columns,
            "peak": plain(peak.start),
            "highest": float(values.max()),
            "average": float(values.mean()),
        },
        weight=EXPECTED * 0.8,
        chart=metric.time_chart(metric.say("findings.peak_title", **words), series),
        method=say("findings.peak_method", language),
        rows=rows_query([metric.during(peak)]),
    )


def parts_finding(metric: StudiedMetric) -> Finding | None:
    """For a metric that is laid out across columns, such as subjects or hours: the highest and the lowest."""
    names = [name for name in metric.columns if metric.table.column(name).role == "measure"]
    known = metric.known
    if len(names) < 3 or not known or len(names) < len(metric.columns):
        return None
    cards = [metric.dataset.card.columns[name] for name in names]
    is_summed = len(known.measures) == 1 and all(
        set(f.expression) & set("+") and "*" not in f.expression for f in known.derive
    )
    if len({card.aggregate for card in cards}) > 1 or not (
        is_summed or len(known.measures) == 2 * len(names)
    ):
        return None
    measures = [Measure(function="sum" if metric.additive else "mean", column=name) for name in names]
    values = (
        measured(metric.table, [], measures)
        .iloc[0]
        .astype(float)
        .set_axis(map(metric.called, names))
        .dropna()
    )
    ranked, language = values.sort_values(ascending=False), metric.language
    entries = [
        say("findings.best_entry", language, label=label, value=metric.show(value))
        for label, value in ranked.items()
    ]
    words = {"high": join_words(entries[:2], language), "low": join_words(entries[:1:-1][:2], language)}
    key = "total" if metric.additive else "mean"
    title = metric.say("findings.parts_title", high=ranked.index[0], low=ranked.index[-1])
    heading = metric.heading if metric.additive else say("findings.parts_heading", language)
    in_order = len(values) > 12
    return Finding(
        kind="distribution",
        title=title,
        text=metric.say(f"findings.parts_{key}", count=len(values), **words),
        facts={"columns": metric.columns, "highest": float(ranked.iloc[0]), "lowest": float(ranked.iloc[-1])},
        weight=EXPECTED * 2,
        chart=metric.chart(
            "line" if in_order else "bar", title, [plotted(values if in_order else ranked, heading)], [],
            y_label=heading, x_style="ordered" if in_order else None,
        ),
        method=say("findings.totals_method", language),
        rows=rows_query([], select=names),
    )  # fmt: skip
