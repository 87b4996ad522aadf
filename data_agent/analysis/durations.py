"""How long cases take, how many miss their target, and where they slowed down."""

from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from data_agent.analysis.layouts.timings import (
    PUNCTUALITY,
    UNIT_SECONDS,
    Timing,
    closes_a_case,
    find_timing,
    unit_of,
)
from data_agent.analysis.parts.backlog import ageing_finding, backlog_finding
from data_agent.analysis.parts.queues import (
    Queue,
    grain_to_draw,
    group_finding,
    slowdown_finding,
    telling_finding,
)
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.cases import (
    cases_of,
    in_memory,
    passing,
    unfiltered,
)
from data_agent.analysis.study.groups import for_each_group, name_date_groups
from data_agent.analysis.study.recording import are_plans
from data_agent.analysis.study.subjects import ROW_LIMIT, chosen_method
from data_agent.analysis.study.waits import measure_waits
from data_agent.analysis.wording.narrator import Narrator, asked_first
from data_agent.analysis.wording.phrases import span_name
from data_agent.core.chart import Series
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome
from data_agent.language import Language, join_sentences
from data_agent.language.formats import format_share
from data_agent.language.text import capitalised, list_choices
from data_agent.meaning.usage import concept_of
from data_agent.tables.dataset import Dataset
from data_agent.tables.formulas.expression import quoted
from data_agent.tables.query.spec import Condition, Filter, Formula, has_value
from data_agent.tables.round_steps import round_step
from data_agent.tables.time.timeline import timeline

METHODS = ("length", "target", "backlog", "ageing")
_UNASKED_ROWS = 50_000


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    whole = unfiltered(dataset)
    timing = find_timing(whole, request)
    if timing is None:
        dates = dataset.date_names
        raise DataAgentError("durations.no_pair", choices=list_choices(dates) or "–")
    method = chosen_method(request, METHODS) or ("target" if request.threshold or request.target else None)
    dataset, by = name_date_groups(dataset, request, language)
    together = 0 if method in ("backlog", "ageing") else 1  # how many of `by` one table can show
    answer = partial(
        _answer, timing=timing, by=by[:together], method=method, request=request, language=language
    )
    return for_each_group(dataset, by[together:], language, answer)


def unasked(dataset: Dataset, language: Language) -> list[Finding]:
    request = AnalysisRequest()
    timing = find_timing(dataset, request)
    if timing is None:
        return []
    if _states_punctuality(dataset, timing):  # a second rate, from its dates, would only contradict that
        timing = replace(timing, due=None, allowance=None)
    # From a start to an end is the term of a contract or a trip, and nobody's wait.
    is_wait = (
        timing.start and closes_a_case(dataset, timing.end) and concept_of(dataset, timing.end) != "ended"
    )
    if not (timing.due or timing.allowance or is_wait):
        return []
    if timing.start and are_plans(dataset, timing.start, timing.end):
        return []
    queue = _queue(Narrator(dataset, language, "durations"), timing, request, _UNASKED_ROWS)
    if queue.waits.finished.sum() < max(20, queue.waits.local.rows / 3):
        return []
    if not (timing.due or timing.allowance or np.ptp(queue.waits.lengths[queue.waits.finished])):
        return []  # the two dates bound a reporting period
    first = _missed(queue) or _length(queue)
    is_queue = queue.waits.waiting.any() and queue.waits.finished.mean() > 0.7
    backlog = (
        backlog_finding(queue.narrator, cases_of(dataset), timing, queue.waits, None, None)
        if is_queue
        else None
    )
    found = [
        first,
        backlog if backlog and backlog.facts["grew"] else None,
        slowdown_finding(queue) or telling_finding(queue),
    ]
    sampled = queue.narrator.sampled(queue.waits.local, cases_of(dataset))
    return [
        one.model_copy(update={"text": join_sentences([one.text, *sampled * (one is not backlog)], language)})
        for one in found
        if one
    ]


def _states_punctuality(dataset: Dataset, timing: Timing) -> bool:
    rates = (m for m in dataset.card.metrics if m.key in PUNCTUALITY)
    return any(not {timing.due, timing.allowance} & set(rate.columns) for rate in islice(rates, 1))


def _queue(narrator: Narrator, timing: Timing, request: AnalysisRequest, limit: int) -> Queue:
    dataset = narrator.dataset
    waits = measure_waits(dataset, in_memory(cases_of(dataset), limit), timing, request)
    among, during = np.ones(waits.local.rows, bool), list[Filter]()
    if request.period:
        date = request.date or timing.columns[0]
        during = [
            Condition(
                column=date, op="during", period=timeline(dataset, date).resolve(request.period).as_period()
            )
        ]
        among = passing(waits.local, during)
    return Queue(narrator, timing, waits, among, during, request.threshold)


def _answer(
    dataset: Dataset,
    timing: Timing,
    by: list[str],
    method: str | None,
    request: AnalysisRequest,
    language: Language,
) -> Outcome:
    narrator = Narrator(dataset, language, "durations")
    queue = _queue(narrator, timing, request, ROW_LIMIT)
    waits, cases = queue.waits, cases_of(dataset)
    span = (
        timeline(dataset, request.date or timing.columns[0]).resolve(request.period)
        if request.period
        else None
    )
    if not (waits.finished & queue.among).any() and method not in ("backlog", "ageing"):
        raise DataAgentError("durations.none_finished", column=timing.end)
    queued = waits.waiting.any() or method == "backlog"
    found = {
        "length": _length(queue),
        "target": _missed(queue),
        "backlog": backlog_finding(narrator, cases, timing, waits, request.grain, span) if queued else None,
        "ageing": ageing_finding(queue),
        "slowdown": None if by or span else slowdown_finding(queue),
    }
    findings = [
        *filter(None, (group_finding(queue, name, method) for name in by)),
        *asked_first(found, method),
    ]
    if not findings:
        raise DataAgentError("durations.none_finished", column=timing.end)
    endless = int((~np.isnan(waits.starts) & np.isnan(waits.ends) & ~waits.waiting & queue.among).sum())
    notes = narrator.sampled(waits.local, cases)
    notes += [narrator.say("endless", size=f"{endless:,}", column=timing.end)] * bool(endless)
    notes += [narrator.say("backwards", size=f"{waits.backwards:,}")] * bool(waits.backwards)
    notes += (
        [narrator.say(f"no_{method}")] if method in ("target", "ageing") and not found[method or ""] else []
    )
    what = narrator.say("what", start=timing.start or timing.due, end=timing.end)
    what += narrator.say("common.semicolon") + span_name(span, language) if span else ""
    return narrator.outcome(what, findings, notes=notes)


def _length(queue: Queue) -> Finding | None:
    narrator, waits, among = queue.narrator, queue.waits, queue.among
    done = waits.lengths[waits.finished & among]
    if queue.timing.start is None or not len(done):
        return None
    median, slow = waits.quantiles(among, 0.5, 0.9)
    waiting = int((waits.waiting & among).sum())
    words = {
        "name": queue.name,
        "median": queue.show(median),
        "slow": queue.show(slow),
        "size": f"{waiting:,}",
    }
    words |= {
        "own": queue.show(float(np.median(done))),
        "mean": queue.show(done.mean()),
        "done": f"{len(done):,}",
    }
    key = "under_half" if np.isnan(median) else "median_only" if np.isnan(slow) else "length"
    text = [narrator.sentence(key, **words), narrator.say("with_open" if waiting else "mean", **words)]
    columns = {
        narrator.heading("finished"): [len(done)],
        narrator.heading("open_heading"): [waiting],
        queue.heading("median"): [median],
        queue.heading("p90"): [slow],
        queue.heading("mean_heading"): [done.mean()],
    }
    counts, edges = np.histogram(done, _round_edges(done))
    longer = len(done) - counts.sum()
    chart = narrator.chart(
        "histogram",
        narrator.sentence("spread", name=queue.name),
        [Series(x=edges.tolist(), y=counts.tolist())],
        queue.timing.columns,
        x_label=narrator.sentence(f"in_{waits.unit}"),
        y_label=narrator.sentence("specialists.rows"),
        note=narrator.say("longer", size=f"{longer:,}") * bool(longer),
    )
    return narrator.finding(
        narrator.sentence("under_half_title" if np.isnan(median) else "length_title", **words),
        join_sentences(text, narrator.language),
        queue.timing.columns,
        {"median": median, "p90": slow, "mean": done.mean(), "unit": waits.unit, "open": waiting},
        [*queue.during, has_value(queue.timing.end)],
        weight=0.2,
        chart=chart,
        evidence=narrator.table(capitalised(queue.name), columns),
    )


def _round_edges(lengths: np.ndarray) -> np.ndarray:
    reach = float(np.quantile(lengths, 0.97)) or 1
    step = max(round_step(reach, 30), float(not (lengths % 1).any()))
    return np.arange(int(reach / step) + 2) * step


def _missed(queue: Queue) -> Finding | None:
    narrator, waits, timing = queue.narrator, queue.waits, queue.timing
    judged = waits.judged & queue.among
    if not judged.any():
        return None
    late, stuck = waits.overdue & judged, int((waits.overdue & waits.waiting & queue.among).sum())
    rate, with_open = late.sum() / judged.sum(), (late.sum() + stuck) / (judged.sum() + stuck)
    words = {
        "rate": format_share(rate),
        "met": format_share(1 - rate),
        "late": f"{late.sum():,}",
        "target": queue.target,
    }
    words |= {"size": f"{judged.sum():,}", "stuck": f"{stuck:,}", "with_open": format_share(with_open)}
    text = [narrator.sentence("missed", **words), narrator.say("stuck", **words) * bool(stuck)]
    # By when they ended: of those that began lately, only the quick ones have an end yet.
    ended = pd.Series(pd.to_datetime(waits.ends[judged], unit="s"))
    grain = grain_to_draw(np.ptp(waits.ends[judged]), ("quarter", "month", "week", "day"))
    periods = ended.dt.to_period({"quarter": "Q", "month": "M", "week": "W", "day": "D"}[grain]).dt.start_time
    rates = pd.Series(late[judged]).groupby(periods).agg(["mean", "size"])
    rates = rates.loc[rates["size"] >= rates["size"].median() / 4, "mean"]
    used = [*timing.columns[-1 if timing.due else 0 :], *filter(None, [timing.due, timing.allowance])]
    title = narrator.sentence("missed_chart")
    line = narrator.series(rates, rows=queue.rows_by_period(timing.end, rates.index, grain))
    columns = {
        narrator.heading("finished"): [judged.sum()],
        narrator.heading("met", "share"): [1 - rate],
        narrator.heading("missed_heading", "share"): [rate],
        narrator.heading("stuck_heading"): [stuck],
    }
    return narrator.finding(
        narrator.sentence("missed_title", **words),
        join_sentences(text, narrator.language),
        used,
        {"missed_share": rate, "missed": late.sum(), "open_past_target": stuck}
        | ({"leads": True} if timing.allowance else {}),
        *_late_rows(queue),
        weight=0.6,
        chart=narrator.chart("line", title, [line], used, x_style=grain, y_style="share")
        if len(rates) > 2
        else None,
        evidence=narrator.table(narrator.sentence("against", **words), columns),
        recommendation=narrator.say("clear_stuck", **words) if stuck else "",
    )


def _late_rows(queue: Queue) -> tuple[list[Filter], list[Formula]]:
    timing, waits, name = queue.timing, queue.waits, queue.narrator.say("hours_late")
    between = "days_between({}, {}) * 24" if waits.by_day else "hours_between({}, {})"
    late = between.format(quoted(timing.due or timing.start or ""), quoted(timing.end))
    if not timing.due:
        unit = unit_of(waits.local, timing.allowance) if timing.allowance else None
        allowed = quoted(timing.allowance) if timing.allowance else queue.threshold
        late += f" - {allowed} * {UNIT_SECONDS[unit or waits.unit]} / 3600"
    return [*queue.during, Condition(column=name, op=">", value=1e-7)], [Formula(name=name, expression=late)]
