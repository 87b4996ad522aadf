"""The open search: whatever stands out in a table, beyond chance and large enough to matter."""

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.search.across_rows import descriptions, group_findings
from data_agent.analysis.search.over_time import time_findings
from data_agent.analysis.search.overview import limits, statistics, summarise
from data_agent.analysis.search.ranking import beside_specialists, opened_by, ranked, specialists
from data_agent.analysis.search.scope import choose_scope, lead_metric, narrow_scope, scaled
from data_agent.analysis.search.single_rows import with_giant_row
from data_agent.analysis.stats.significance import ALPHA, ChanceBar
from data_agent.analysis.study.rows_behind import within
from data_agent.core.results import Outcome
from data_agent.language import Language, say
from data_agent.tables.backends.threads import threads
from data_agent.tables.dataset import Dataset

# Trends, cycles, breaks, contrasts, answers, margins, links and concentration each get a share of ALPHA.
_SEARCHES = 8
_MOST_FINDINGS = 9
_TOLD = 4
_CHARTED = 4


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    lead, bar = lead_metric(dataset, request), ChanceBar(ALPHA / _SEARCHES)
    whole = choose_scope(dataset, request, lead, language)
    span, history, scope = narrow_scope(whole, request, lead) if request.period else (None, whole, whole)
    opening, special = specialists(dataset, scope, request)
    scope = beside_specialists(scope, [opening, *special]) if opening else scope
    stands_alone = opening is not None and scope.playbook.gives_way
    other_bar = ChanceBar(bar.alpha)  # each thread counts its own comparisons
    with threads(dataset.rows) as pool:
        searches = [] if stands_alone else [
            pool.submit(time_findings, whole, history, span, request, bar),
            pool.submit(group_findings, scope, other_bar),
        ]  # fmt: skip
        figures, details = pool.submit(statistics, scope).result()
    bar.comparisons += other_bar.comparisons
    own = [finding for search in searches for finding in search.result()]
    claims = [
        *(finding for finding in own if finding.kind != "retention"),
        *special,
        *filter(None, [opening]),
    ]
    if not stands_alone:
        own += [within(finding, scope.filters) for finding in descriptions(scope, figures, own, special)]
        own = with_giant_row(scope.total, own, scope.filters)
        claims += [finding for finding in own if "largest" in finding.facts]

    summary, kpis = opened_by(opening, scope) if opening else summarise(whole, scope, request)
    found = ranked([*special, *(scaled(own, 0.5) if opening else own)], summary, kpis)[:_MOST_FINDINGS]
    trends = [f for f in found[:3] if f.kind == "trend" and f.facts["columns"] == scope.main.columns]
    way = summary.facts.get("direction")
    if not opening and any(way in (None, trend.facts["direction"]) for trend in trends):
        summary = summary.model_copy(update={"chart": None})  # the trend's own chart is the same, with more
    told = [say("findings.item", language, text=finding.text) for finding in found[:_TOLD]]
    findings = [summary, *found]
    return Outcome(
        summary=say("findings.done" if found else "findings.done_summary", language, count=len(found)),
        understood_as=scope.main.say("findings.what"),
        answer="\n".join([summary.text, *told]),
        table=summary.evidence,
        details=details,
        charts=[finding.chart for finding in findings if finding.chart][:_CHARTED],
        findings=findings,
        kpis=kpis,
        notes=whole.notes,
        methods=[say("findings.method", language, count=f"{bar.comparisons:,}")] if bar.comparisons else [],
        limits=limits(whole, bool(claims)),
        facts={"findings": len(claims), "comparisons": bar.comparisons, "stands_out": bool(claims)},
    )
