"""Colour, panels, axes and the sides of a pivot table."""

from dataclasses import replace

from data_agent.planning.linking.spans import Match
from data_agent.planning.questions.grammar.parts import group_span
from data_agent.planning.questions.grammar.rules import Made, Stage
from data_agent.planning.questions.scope import Scope

CHANNELS, AXES = Stage(), Stage()


@CHANNELS.rule("axis:axis compare.==")
def _axis_is(scope: Scope, m: Match) -> Made:
    return m["axis"]


@CHANNELS.rule("a:column by:by b:column word:unknown.drawing")
def _drawn_as(scope: Scope, m: Match) -> Made:
    """As in "price by weight, points"."""
    if not all(scope.shape.is_continuous(m[slot].column) for slot in "ab"):
        return None
    return [m["a"], m["by"], m["b"], replace(m["word"], kind="chart", tag="any")]


@CHANNELS.rule("channel:channel.stack|channel.beside by|in distinct? x:column")
def _stacked_by(scope: Scope, m: Match) -> Made:
    return [m["channel"], group_span(scope, m["x"], "color")]


@CHANNELS.rule("by? x:column channel:channel.color|channel.facet", language="zh")
@CHANNELS.rule("x:column is|in channel:channel.color|channel.facet", language="en")
@CHANNELS.rule("channel:channel.color|channel.facet by|each|meaning|compare.==? distinct? x:column")
def _channel(scope: Scope, m: Match) -> Made:
    if m["channel"].tag == "facet" and m.within("of") and scope.is_measure(m["x"]):
        return None  # "small multiples of price" says what each panel shows
    return group_span(scope, m["x"], m["channel"].tag)


@CHANNELS.rule("chart:chart each x:column")
def _one_for_each(scope: Scope, m: Match) -> Made:
    """ "One line for each region" colours, while "one chart for each region" makes panels."""
    word = m["chart"]
    single = any(
        span.is_a("filler.drawing") or (span.kind == "filler" and span.other) for span in m.before[:2]
    )
    if not single and not word.plural:
        return None
    return [word, group_span(scope, m["x"], "color" if word.value == "mark" else "facet")]


def _placed(m: Match) -> Made:
    return [m["x"], replace(m["axis"], kind="placed", options=m["x"].options)]


@AXES.rule("axis:axis x:column|measure", never_across="in has")
def _axis_then_column(scope: Scope, m: Match) -> Made:
    return None if m.follows("in", "is") else _placed(m)


@AXES.rule("x:column|measure|unit axis:axis")
def _column_then_axis(scope: Scope, m: Match) -> Made:
    return _placed(m) if m.within("in", "is") or not m.precedes("column", "measure") else None


@AXES.rule("x:column|measure|unit side:pivot.top|pivot.side")
def _pivot_side(scope: Scope, m: Match) -> Made:
    if m["x"].kind == "measure" or scope.is_measure(m["x"]):
        return m["x"]
    return [group_span(scope, m["x"], m["side"].tag), replace(m["side"], tag="")]
