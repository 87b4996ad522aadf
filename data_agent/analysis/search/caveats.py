"""What a headline figure would hide: one value that drives it, or a long move that it pools."""

import math

from data_agent.analysis.periods.contributions import PeriodComparison
from data_agent.analysis.search.scope import SearchScope, has_thin_end
from data_agent.analysis.search.single_rows import giant_row_finding, row_names
from data_agent.analysis.stats.significance import t_p_value
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.language.formats import format_share
from data_agent.tables.profile import profile
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.spec import Condition, Measure
from data_agent.tables.time.dates import shift
from data_agent.tables.time.spans import TimeSpan

_DOMINANT = 0.25  # of a total, or of its change
_PULL = 0.1  # of the average without it
_FAR = 8  # standard deviations of the other values
_FEW = 0.02  # of the values
_FEWEST_OTHERS = 10
_FEWEST_YEARS = 3
_FEWEST_PERIODS = 4  # in a year, to judge its noise by
_LONG_WAY = 0.2  # of a rate, or of the rest of it
_CLEAR = 0.001


def giant_in_total(metric: StudiedMetric) -> str:
    giant = giant_row_finding(metric)
    if giant is None or giant.facts["share"] < _DOMINANT or row_names(metric):
        return ""  # the largest of a list is told by name
    value, share = metric.show(giant.facts["largest"]), format_share(giant.facts["share"])
    return metric.say("findings.giant_in_total", total=metric.show(metric.value()), value=value, share=share)


def giant_in_change(comparison: PeriodComparison) -> str:
    metric = comparison.metric
    giant = giant_row_finding(metric)
    if giant is None or (largest := giant.facts["largest"]) < _DOMINANT * abs(comparison.change):
        return ""
    top = metric.of(Measure(function="max", column=metric.measure.column))
    before, after = (largest * (top.value(span) == largest) for span in (comparison.then, comparison.now))
    moved = metric.moved(comparison.before - before, comparison.after - after)
    return metric.say("findings.giant_in_change", value=metric.show(largest), moved=moved) * bool(
        before or after
    )


def pulled_average(metric: StudiedMetric) -> str:
    """Where a lone extreme value, or a few below zero among many that are not, moves the average far."""
    column = metric.own_column
    if column is None or metric.measure.function != "mean" or metric.is_flag:
        return ""
    facts, mean = profile(metric.table)[column.name], metric.value()
    extreme = float(max(facts.min, facts.max, key=lambda end: abs(end - mean)))
    if abs(extreme - mean) < _PULL / 2 * abs(mean) * facts.present:
        return ""  # so most tables cost no scan
    others = Condition(column=column.name, op="<" if extreme > mean else ">", value=extreme)
    tests = [Condition(column=column.name, op=">=", value=0), others] if extreme < 0 else [others]
    measures = [Measure(function=function, column=column.name) for function in ("count", "mean", "var")]
    for test in tests:
        count, rest, variance = aggregate(metric.dataset, [], measures, [test]).astype(float).iloc[0]
        strays = facts.present - count
        is_rare = count >= _FEWEST_OTHERS and strays <= max(1, _FEW * facts.present)
        if is_rare and abs(extreme - rest) > _FAR * variance**0.5 and abs(mean - rest) > _PULL * abs(rest):
            key = "findings.pulled_below_zero" if strays > 1 and test is not others else "findings.pulled"
            figures = {"value": mean, "extreme": extreme, "rest": rest}
            return metric.say(key, count=int(strays), **{name: metric.show(x) for name, x in figures.items()})
    return ""


def long_move(scope: SearchScope) -> str:
    """For a rate over several years: its first whole year and its last, where they are far apart."""
    metric = scope.main
    if not (metric.is_rate and scope.followed and scope.followed[0].measure == metric.measure):
        return ""
    years = metric.series("year").complete.dropna()
    if len(years) < _FEWEST_YEARS or has_thin_end(metric):
        return ""
    then, now = (TimeSpan(start, shift(start, "year", 1)) for start in years.index[[0, -1]])
    before, after = years.iloc[[0, -1]]
    periods = metric.series(metric.grain).complete.dropna()
    sides = [periods[span.holds(periods.index)] for span in (then, now)]
    fewest, whole = min(map(len, sides)), 1 if metric.style else 100
    if fewest < _FEWEST_PERIODS or abs(after - before) <= _LONG_WAY * min(abs(before), abs(whole - before)):
        return ""
    noise = math.sqrt(sum(side.var() / len(side) for side in sides))
    if noise and t_p_value((after - before) / noise, fewest - 1) >= _CLEAR:
        return ""
    return metric.say("findings.long_move", **metric.between(then, before, now, after))
