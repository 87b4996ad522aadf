"""How many get from each step to the next, and where most are lost."""

from itertools import pairwise

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.analysis.layouts.funnels import (
    Funnel,
    Shortfall,
    asked_funnel,
    find_shortfall,
    unasked_funnel,
)
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.cases import (
    UNASKED_ALPHA,
    floats,
    in_memory,
    local_rows,
    split_columns,
    sums,
    unfiltered,
    with_numbers,
)
from data_agent.analysis.study.groups import MOST_GROUPS, for_each_group, splits
from data_agent.analysis.study.members import telling_split
from data_agent.analysis.wording.narrator import Narrator
from data_agent.analysis.wording.units import format_rate
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome
from data_agent.language import Language, join_sentences, join_words
from data_agent.language.formats import format_share
from data_agent.language.text import capitalised, list_choices
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import plain
from data_agent.tables.profile import labels
from data_agent.tables.query.conditions import passes, segment_filters
from data_agent.tables.query.spec import Condition, Filter

_PASSING_BY = 0.05


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    narrator, funnel = Narrator(dataset, language, "funnel"), asked_funnel(dataset, request)
    shortfall = None if request.columns or request.steps else find_shortfall(unfiltered(dataset))
    if shortfall and splits(dataset, [], [shortfall.asked]):
        shortfall = None
    if funnel is None and shortfall is None:
        raise DataAgentError("funnel.no_steps", choices=list_choices(dataset.names))

    def answer(part: Dataset) -> Outcome:
        narrator = Narrator(part, language, "funnel")
        findings = _findings(narrator, funnel, request.by[:1]) if funnel else []
        findings += [_shortfall(narrator, shortfall)] if shortfall else []
        return narrator.outcome(what, findings, notes=_notes(narrator, funnel) if funnel else [])

    steps = _step_names(narrator, funnel) if funnel else []
    what = narrator.say("what", steps=" → ".join(steps)) if steps else narrator.say("what_amounts")
    return for_each_group(dataset, request.by[1:] if funnel else request.by, language, answer)


def unasked(dataset: Dataset, language: Language) -> list[Finding]:
    narrator = Narrator(dataset, language, "funnel")
    funnel, shortfall = unasked_funnel(dataset), find_shortfall(dataset)
    found = (
        [_shortfall(narrator, shortfall)] if shortfall and not splits(dataset, [], [shortfall.asked]) else []
    )
    return found + (_findings(narrator, funnel, None) if funnel else [])


def _step_names(narrator: Narrator, funnel: Funnel) -> list[str]:
    names = [narrator.label(step) if funnel.column else narrator.event(step) for step in funnel.steps]
    return names if len(set(names)) == len(names) else list(map(str, funnel.steps))


def _notes(narrator: Narrator, funnel: Funnel) -> list[str]:
    if funnel.layout != "stages" or funnel.column is None:
        return [narrator.sentence(f"note_{funnel.layout}", many=narrator.many(funnel.key))]
    others = [str(label) for label in labels(narrator.dataset, funnel.column) if label not in funnel.steps]
    return [
        narrator.say("note_stages"),
        *[narrator.say("note_unplaced", labels=list_choices(others))] * bool(others),
    ]


def _findings(narrator: Narrator, funnel: Funnel, by: list[str] | None) -> list[Finding]:
    """With `by` as None, a segment is looked for."""
    tallied = funnel.tallied(narrator.dataset)
    totals = sums(tallied, [], funnel.tallies).iloc[0].set_axis(_step_names(narrator, funnel))
    if not totals.iloc[0] > 0:
        raise DataAgentError("funnel.nobody", step=totals.index[0])
    overall = _overall(narrator, funnel, totals)
    if by is None and _starts_with_reach(funnel, totals):
        return [overall]  # a segment's share of those who only saw it is too small to read
    if by is None:
        local = in_memory(tallied)
        first, last = (floats(local_rows(local)[funnel.tallies[at]]) for at in (0, -1))
        columns = split_columns(narrator.dataset, funnel.columns)
        rates = np.clip(last / np.where(first > 0, first, np.nan), 0, 1)
        split = telling_split(local, rates, columns, UNASKED_ALPHA)
        return list(filter(None, [overall, _by_segment(narrator, funnel, tallied, split) if split else None]))
    return [*filter(None, (_by_segment(narrator, funnel, tallied, name) for name in by)), overall]


def _starts_with_reach(funnel: Funnel, totals: pd.Series) -> bool:
    """Nearly all who see an advertisement pass it by. That is no fault of that step, so each one is given."""
    return funnel.layout == "counts" and bool(totals.iloc[1] < _PASSING_BY * totals.iloc[0])


def _overall(narrator: Narrator, funnel: Funnel, totals: pd.Series) -> Finding:
    kept = totals / totals.shift().where(lambda before: before > 0)
    worst = int(np.nanargmin(kept.to_numpy()))
    overall, names = totals.iloc[-1] / totals.iloc[0], totals.index
    words = {"first": names[0], "last": names[-1], "before": names[worst - 1], "after": names[worst]}
    words |= {
        "start": f"{totals.iloc[0]:,.0f}",
        "end": f"{totals.iloc[-1]:,.0f}",
        "overall": format_rate(overall),
    }
    words |= {"kept": format_rate(kept.iloc[worst]), "lost": f"{-totals.diff().iloc[worst]:,.0f}"}
    is_reach = _starts_with_reach(funnel, totals)
    onward_rates = (
        narrator.say("onward", before=before, after=after, kept=format_rate(kept[after]))
        for before, after in pairwise(names)
    )
    words["steps"] = join_words(onward_rates, narrator.language)
    detail = narrator.say("each_step" if is_reach else "loss", **words) if len(totals) > 2 else ""
    text = [narrator.sentence("overall", **words), detail]
    title = narrator.say("chart")
    # Where the last bar would be a sliver, the share that goes on from each step tells more.
    steep = overall < 0.02
    drawn = kept.iloc[1:].set_axis([f"{a} → {b}" for a, b in pairwise(names)]) if steep else totals
    marked = drawn.iloc[[worst - steep]]
    bars = [narrator.series(drawn), narrator.series(marked, role="highlight")]
    columns = {
        narrator.heading("step"): map(capitalised, names),
        narrator.heading("count"): totals,
        narrator.heading("from_last", "share"): kept,
        narrator.heading("from_first", "share"): totals / totals.iloc[0],
    }
    rows: list[Filter] = funnel.reached(narrator.dataset, worst - 1)
    if funnel.layout in ("marks", "stages") and isinstance(
        onward := funnel.reached(narrator.dataset, worst)[-1], Condition
    ):
        rows = [*rows, onward.opposite()]
    gain = totals.iloc[-1] / 10
    return narrator.finding(
        narrator.sentence("title", **words),
        join_sentences(text, narrator.language),
        funnel.columns,
        {
            "steps": list(funnel.steps),
            "counts": totals.tolist(),
            "conversion": overall,
            "worst": funnel.steps[worst],
        },
        rows,
        weight=0.1 if is_reach else 0.3,
        chart=narrator.chart(
            "bar",
            narrator.say("chart_steps") if steep else title,
            bars,
            funnel.columns,
            y_style="share" if steep else None,
            note=narrator.say("marked"),
        ),
        evidence=narrator.table(title, columns, [funnel.column] if funnel.column else []),
        recommendation=narrator.say(
            "advice", gain=f"{gain:,.0f}", better=format_rate(kept.iloc[worst] * 1.1), **words
        )
        if gain >= 1 and len(totals) > 2 and kept.iloc[worst] < 0.9 and not is_reach
        else "",
    )


def _by_segment(narrator: Narrator, funnel: Funnel, tallied: Dataset, by: str) -> Finding | None:
    names = _step_names(narrator, funnel)
    cells = sums(tallied, [by], funnel.tallies).set_axis(names, axis=1).rename_axis(None)
    cells = cells[cells[names[0]] > 0].sort_values(names[0], ascending=False, kind="stable")
    # A handful of cases gives the best and the worst rate by luck.
    shown = cells[cells[names[0]] >= cells[names[0]].sum() / 100].head(MOST_GROUPS)
    rates = (shown[names[-1]] / shown[names[0]]).sort_values(ascending=False, kind="stable")
    if len(rates) < 2:
        return None
    shown = shown.reindex(rates.index)
    kept = (shown / shown.shift(axis=1).where(lambda before: before > 0)).iloc[:, 1:]
    apart = int(np.argmax((kept.iloc[0] / kept.iloc[-1].clip(lower=1e-9)).fillna(0).to_numpy()))
    words = {"best": narrator.label(rates.index[0]), "worst": narrator.label(rates.index[-1])}
    words |= {
        "high": format_rate(rates.iloc[0]),
        "low": format_rate(rates.iloc[-1]),
        "column": narrator.name(by),
    }
    words |= {"before": names[apart], "after": names[apart + 1], "first": names[0], "last": names[-1]}
    words |= {"step_high": format_rate(kept.iloc[0, apart]), "step_low": format_rate(kept.iloc[-1, apart])}
    title = narrator.sentence("specialists.by", what=narrator.say("conversion"), column=words["column"])
    columns = {(by, "label"): shown.index, (capitalised(names[0]), None): shown[names[0]]}
    columns |= {(f"→ {name}", "share"): kept[name] for name in kept} | {
        narrator.heading("conversion", "share"): rates
    }
    note = narrator.largest(len(shown), len(cells))
    return narrator.finding(
        narrator.sentence("segment_title", **words),
        join_sentences(
            [narrator.say("segment", **words), narrator.say("parts", **words) * (len(names) > 2)],
            narrator.language,
        ),
        funnel.columns,
        {"by": by, "best": rates.index[0], "worst": rates.index[-1], "step": funnel.steps[apart + 1]},
        segment_filters({by: plain(rates.index[-1])}),
        weight=0.15,
        chart=narrator.chart(
            "bar", title, [narrator.series(rates)], [by, *funnel.columns], y_style="share", note=note
        ),
        evidence=narrator.table(title, columns, [by]),
    )


def _shortfall(narrator: Narrator, found: Shortfall) -> Finding:
    """From the amount asked for to the amount received."""
    dataset, parts = narrator.dataset, list(filter(None, [found.received, found.returned]))
    nothing: list[Filter] = [Condition(column=name, op=">", value=0, negate=True) for name in parts]
    unpaid = passes(dataset, nothing).cast(nw.Float64)
    extra = {"__unpaid__": unpaid * nw.col(found.asked), "__rows__": unpaid}
    total = sums(with_numbers(dataset, extra), [], [found.asked, *parts, *extra]).iloc[0]
    asked, received = total[found.asked], total[found.received]
    losses = {narrator.sentence("never_paid"): total["__unpaid__"]}
    losses |= {capitalised(narrator.name(name)): total[name] for name in parts[1:]}
    if abs(rest := asked - received - sum(losses.values())) > 1e-9 * asked:
        losses[narrator.say("common.other")] = rest
    words = {"asked": narrator.show(asked, found.asked), "received": narrator.show(received, found.asked)}
    words |= {"first": narrator.name(found.asked), "last": narrator.name(found.received)}
    words |= {
        "share": format_share(received / asked if asked else None),
        "unpaid": narrator.show(total["__unpaid__"], found.asked),
    }
    words |= {"rate": format_share(total["__rows__"] / dataset.rows), "size": f"{total['__rows__']:,.0f}"}
    text = [narrator.sentence("shortfall", **words)]
    text += [
        narrator.sentence("returned", name=narrator.name(name), amount=narrator.show(total[name], name))
        for name in parts[1:]
    ]
    bridge = pd.Series(
        [asked, *(-loss for loss in losses.values()), received],
        [capitalised(words["first"]), *losses, capitalised(words["last"])],
    )
    title = narrator.say("bridge", **words)
    return narrator.finding(
        narrator.sentence("shortfall_title", **words),
        join_sentences(text, narrator.language),
        [found.received, found.asked],
        {
            "asked": asked,
            "received": received,
            "unpaid_share": total["__rows__"] / dataset.rows,
            "leads": True,
        },
        nothing,
        weight=float(1 - received / asked) if asked else 0,
        chart=narrator.chart(
            "waterfall", title, [narrator.series(bridge)], [found.asked, *parts], aggregate="sum"
        ),
        evidence=narrator.table(
            title, {narrator.heading("step"): bridge.index, narrator.heading("amount"): bridge}
        ),
        recommendation=narrator.say("chase", **words),
        method=narrator.say("method_amounts"),
    )
