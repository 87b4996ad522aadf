"""What an experiment's arms are measured by, and each arm's sums."""

from dataclasses import dataclass

import narwhals as nw

from data_agent.analysis.layouts.experiments import Experiment
from data_agent.analysis.layouts.funnels import count_funnel, event_funnel
from data_agent.analysis.layouts.names import names_concept
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.arms import Arm
from data_agent.analysis.study.outcomes import Target, asked_target, card_target, column_target, flag_columns
from data_agent.analysis.wording.narrator import Narrator
from data_agent.glossary.concepts import Direction
from data_agent.tables.dataset import ROW, Dataset, collect, count_rows
from data_agent.tables.output import plain
from data_agent.tables.profile import profile
from data_agent.tables.query.conditions import passes
from data_agent.tables.query.spec import Condition

_MOST_YARDSTICKS = 6


@dataclass(frozen=True)
class Yardstick:
    """A target for each unit or, in a table of counts, the total of its column over the total of `per`."""

    target: Target
    per: str | None = None
    is_share: bool = False

    @property
    def columns(self) -> list[str]:
        return [*self.target.columns, *filter(None, [self.per])]


def yardsticks(narrator: Narrator, experiment: Experiment, request: AnalysisRequest) -> list[Yardstick]:
    """The one that decides comes first."""
    dataset, names = narrator.dataset, [name for name in request.columns if name != experiment.arm]
    if target := asked_target(narrator, request):
        return [Yardstick(target, is_share=target.is_rate)]
    if len(names) == 2 and all(dataset.column(name).nature == "flow" for name in names):
        top, per = sorted(names, key=lambda name: (not _is_cost(dataset, name), profile(dataset)[name].total))
        return [_ratio(narrator, top, per)]
    if names:
        return [Yardstick(target := column_target(narrator, name), is_share=target.is_rate) for name in names]
    return (_counted(narrator, experiment) or _for_each_unit(narrator, experiment))[:_MOST_YARDSTICKS]


def _is_cost(dataset: Dataset, name: str) -> bool:
    return dataset.column(name).nature == "flow" and names_concept(name, "spend", "cost")


def _ratio(narrator: Narrator, top: str, per: str, presumed: Direction | None = None) -> Yardstick:
    dataset = narrator.dataset
    is_cost, is_money = _is_cost(dataset, top), dataset.card.columns[top].money
    good: Direction | None = "low" if is_cost else dataset.card.columns[top].good or presumed
    known = (
        metric
        for metric in dataset.card.metrics
        if metric.formula and set(metric.columns) == {top, per} and metric.measures[0].column == top
    )
    metric = next(known, None)
    own = narrator.say("each" if is_cost else "per", top=narrator.name(top), per=narrator.name(per))
    name = metric.name.say(narrator.language) if metric else own
    return Yardstick(Target(name, top, good=good), per, is_share=not (is_cost or is_money))


def _counted(narrator: Narrator, experiment: Experiment) -> list[Yardstick]:
    """For rows that are days or campaigns, with a count at each step."""
    dataset = narrator.dataset
    funnel = None if experiment.key else count_funnel(dataset)
    if funnel is None or (profile(dataset)[funnel.steps[0]].mean or 0) < 50:
        return []
    first, *_, last = funnel.steps
    costs = [column.name for column in dataset.with_role("measure") if _is_cost(dataset, column.name)]
    pairs = [
        *((cost, last) for cost in costs[:1]),
        (last, first),
        *zip(funnel.steps[1:], funnel.steps, strict=False),
    ]
    # Getting further down a funnel is its purpose.
    return [_ratio(narrator, top, per, "high") for top, per in dict.fromkeys(pairs)]


def _for_each_unit(narrator: Narrator, experiment: Experiment) -> list[Yardstick]:
    dataset = narrator.dataset
    targets = list(filter(None, [card_target(narrator)]))
    events = event_funnel(dataset, key=experiment.key) if experiment.key else None
    if events and events.column:
        steps = [[Condition(column=events.column, value=step)] for step in events.steps[:0:-1]]
        named = [narrator.say("specialists.rate", event=narrator.label(step[0].value)) for step in steps]
        targets = [Target(name, when=[*step], good="high") for name, step in zip(named, steps, strict=True)]
    taken = {experiment.arm, *(name for target in targets for name in target.columns)}
    # What happened in the end is usually written last.
    flags = flag_columns(dataset)[::-1]
    measures = [
        name
        for metric in dataset.card.metrics
        for name in metric.columns
        if dataset.column(name).role == "measure"
    ]
    targets += [
        column_target(narrator, name) for name in dict.fromkeys([*flags, *measures]) if name not in taken
    ]
    return [
        Yardstick(target, is_share=target.is_rate)
        for target in targets
        if experiment.arm not in target.columns
    ]


def arms_of(dataset: Dataset, experiment: Experiment, yardstick: Yardstick) -> tuple[list[Arm], int]:
    """The control first. Also the number of units left out for being in more than one arm."""
    target, key = yardstick.target, experiment.key
    frame = dataset.frame.filter(passes(dataset, target.among)) if target.among else dataset.frame
    top = (nw.col(target.column) if target.column else passes(dataset, target.when)).cast(nw.Float64)
    bottom = (nw.col(yardstick.per) if yardstick.per else ~top.is_null()).cast(nw.Float64)
    frame = frame.select(arm=nw.col(experiment.arm), unit=nw.col(key or ROW), top=top, bottom=bottom)
    frame = frame.drop_nulls(["arm", "unit"]).with_columns(nw.col("top", "bottom").fill_null(0.0))
    mixed = 0
    if key:
        adds_up = bool(yardstick.per) or (target.column and dataset.column(target.column).nature == "flow")
        reduced = nw.col("top").max() if target.is_rate else nw.col("top").sum()
        frame = frame.group_by("unit", "arm").agg(reduced, nw.col("bottom").sum())
        if not yardstick.per and (target.is_rate or adds_up):  # for each unit, not for each of its rows
            frame = frame.with_columns(bottom=nw.lit(1.0))
        frame = frame.with_columns(arms=nw.col("top").count().over("unit"))
        mixed = count_rows(frame.filter(nw.col("arms") > 1).select("unit").unique())
        frame = frame.filter(nw.col("arms") == 1)
    a, b = nw.col("top"), nw.col("bottom")
    frame = frame.with_columns(units=((a != 0) | (b != 0)).cast(nw.Float64), aa=a * a, bb=b * b, ab=a * b)
    names = ["units", "top", "bottom", "aa", "bb", "ab"]
    cells = collect(frame.group_by("arm").agg(nw.col(*names).sum()))[["arm", *names]]
    arms = [
        Arm(plain(label), units, above, below, aa, bb, ab, yardstick.is_share)
        for label, units, above, below, aa, bb, ab in cells.itertuples(index=False)
        if below > 0
    ]
    return sorted(arms, key=lambda arm: (arm.label != experiment.control, str(arm.label))), mixed
