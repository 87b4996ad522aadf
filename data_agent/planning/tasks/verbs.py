"""Which verbs a clause may be asking for."""

from collections.abc import Iterator
from functools import partial

from data_agent.planning.tasks import cleaning, files, scenarios
from data_agent.planning.tasks.against_normal import USUAL
from data_agent.planning.tasks.analyses import analysis_cues, read_analysis
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.combining import COMBINE
from data_agent.planning.tasks.derived import DERIVE
from data_agent.planning.tasks.draft import PlanDraft
from data_agent.planning.tasks.kinds import ANALYSES
from data_agent.planning.tasks.phrases import holds, is_word
from data_agent.planning.tasks.recognition import analysis_choices, named_analyses
from data_agent.planning.tasks.validation import VALIDATE
from data_agent.planning.tasks.verb import Verb

# With these, "this CSV" is the table that is loaded and not one to be written.
_OPENS_A_FILE = frozenset({"clean", "analyze", "join", "stack"})


def verbs_for(clause: Clause, draft: PlanDraft) -> list[Verb]:
    """Those that it may be asking for. Of two that explain as much, the earlier is meant."""
    cues, named = clause.cues, bool(named_analyses(clause))
    before = {
        scenarios.WHAT_IF: "what_if" in cues or ("would" in cues and clause.has("if", "not")),
        scenarios.GIVEN_AWAY: "given_away" in cues and "pays_off" not in cues,
        USUAL: "usual" in cues,
        DERIVE: "derive" in cues,
        files.REPORT: ("report" in cues and "quality" not in cues) or clause.has(*files.DOCUMENTS),
        files.EXPORT: "export" in cues or ("format" in cues and not cues & _OPENS_A_FILE),
        VALIDATE: (cues.intersection(VALIDATE.cues) and not named) or _asks_if_unique(clause),
        cleaning.CLEAN: cleaning.asks_to_clean(clause),
        COMBINE: cues.intersection(COMBINE.cues) and not clause.has("chart"),
    }
    after = {
        cleaning.JUDGE: cleaning.asks_for_verdict(clause),
        files.LAYOUT: "layout" in cues,
        files.FIRST_LOOK: _asks_for_overview(clause, draft),
    }
    first, last = ([verb for verb, is_asked in listed.items() if is_asked] for listed in (before, after))
    analyses = list(_analyses(clause))
    return [*first, *analyses, *last] if named else [*first, *last, *analyses]


def _analyses(clause: Clause) -> Iterator[Verb]:
    for kinds in analysis_choices(clause):
        cues = analysis_cues(kinds)
        # "Are we on budget?" wants a verdict, which no plain total gives.
        wants_a_verdict = kinds == ["budget"] and clause.asks_whether and not clause.has("number", "than")
        gives_way = all(ANALYSES[kind].gives_way for kind in kinds) and not wants_a_verdict
        gives_way = gives_way or _states_reasons(clause)
        # The question parser knows "relationship", but would test none.
        insists = kinds == ["correlation"] and clause.has("ask.whether") and not clause.has("chart")
        yield Verb(kinds[0], partial(read_analysis, kinds), cues, tuple(kinds), insists, gives_way)


def _states_reasons(clause: Clause) -> bool:
    """Where a column gives the reasons, counting them answers better than working them out."""
    if not holds(clause.text, "reason"):
        return False
    return any(holds(name, "reason") for name in clause.dataset.names)


def _asks_if_unique(clause: Clause) -> bool:
    last = [span for span in clause.spans if span.kind != "stop"][-1:]
    return clause.asks_whether and bool(clause.columns) and any(is_word(span.text, "unique") for span in last)


def _asks_for_overview(clause: Clause, draft: PlanDraft) -> bool:
    if not clause.has("overview", "chart.any", "chart.heatmap"):
        return False
    if clause.columns or clause.has("function", "metric", "event", "again.same", "time", "by"):
        return False
    has_an_answer = any("query" in made.args for made in draft.asked or draft.earlier)
    means_the_answer = bool(draft.asked) or "overview" not in clause.cues or clause.refers_back
    return not (has_an_answer and means_the_answer)
