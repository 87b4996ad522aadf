"""Every verb: when a clause may be asking for it, the words that it knows, and how it is read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from data_agent.planning.tasks import cleaning, files, scenarios
from data_agent.planning.tasks.against_normal import read_against_usual
from data_agent.planning.tasks.analyses import read_analysis
from data_agent.planning.tasks.calls import Call
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.combining import read_combining
from data_agent.planning.tasks.derived import read_derived
from data_agent.planning.tasks.draft import PlanDraft
from data_agent.planning.tasks.kinds import ANALYSES
from data_agent.planning.tasks.phrases import holds, is_word
from data_agent.planning.tasks.recognition import analysis_choices, named_analyses
from data_agent.planning.tasks.validation import read_validation

Reader = Callable[[Clause, PlanDraft], list[Call]]
# With these, "this CSV" is the table that is loaded and not one to be written.
_OPENS_A_FILE = frozenset({"clean", "analyze", "join", "stack"})
_ANALYSING = ("analyze", *dict.fromkeys(cue for analysis in ANALYSES.values() for cue in analysis.cues))


@dataclass(frozen=True)
class Verb:
    name: str
    read: Reader
    cues: tuple[str, ...]
    sections: tuple[str, ...] = ()  # of the vocabulary
    insists: bool = False  # it makes a file or a column, which no plain question stands in for
    gives_way: bool = False  # to a plain question that explains as much


WHAT_IF = Verb("what_if", scenarios.read_what_if, ("what_if", "would", "cap"), ("what_if",), insists=True)
GIVEN_AWAY = Verb("given_away", scenarios.read_given_away, ("given_away",))
USUAL = Verb("usual", read_against_usual, ("usual", "how"), ("usual", "performance"))
DERIVE = Verb("derive", read_derived, ("derive",), ("formula",), insists=True)
REPORT = Verb("report", files.read_report, (*files.REPORT_CUES, *_ANALYSING), ("report",), insists=True)
EXPORT = Verb("export", files.read_export, files.EXPORT_CUES, ("export",), insists=True)
VALIDATE = Verb("validate", read_validation, ("validate", "every_row"), ("validation",))
CLEAN = Verb("clean", cleaning.read_cleaning, cleaning.CUES, ("cleaning",))
COMBINE = Verb("combine", read_combining, ("join", "stack", "unpivot"), ("tables",))
JUDGE = Verb("judge", cleaning.read_verdict, (*cleaning.VERDICTS, "analyze", "clean"), ("quality",))
LAYOUT = Verb("layout", files.read_layout, ("layout",), ("layout",))
OVERVIEW = Verb("overview", files.read_overview, ("overview", "analyze"), ("overview",))


def verbs_for(clause: Clause, draft: PlanDraft) -> list[Verb]:
    """Those that it may be asking for. Of two that explain as much, the earlier is meant."""
    cues, named = clause.cues, bool(named_analyses(clause))
    before = {
        WHAT_IF: "what_if" in cues or ("would" in cues and clause.has("if", "not")),
        GIVEN_AWAY: "given_away" in cues and "pays_off" not in cues,
        USUAL: "usual" in cues,
        DERIVE: "derive" in cues,
        REPORT: ("report" in cues and "quality" not in cues) or clause.has(*files.DOCUMENTS),
        EXPORT: "export" in cues or ("format" in cues and not cues & _OPENS_A_FILE),
        VALIDATE: (cues & {"validate", "every_row"} and not named) or _asks_if_unique(clause),
        CLEAN: cleaning.asks_to_clean(clause),
        COMBINE: cues & {"join", "stack", "unpivot"} and not clause.has("chart"),
    }
    after = {
        JUDGE: cleaning.asks_for_verdict(clause),
        LAYOUT: "layout" in cues,
        OVERVIEW: _asks_for_overview(clause, draft),
    }
    first, last = ([verb for verb, is_asked in listed.items() if is_asked] for listed in (before, after))
    analyses = list(_analyses(clause))
    return [*first, *analyses, *last] if named else [*first, *last, *analyses]


def _analyses(clause: Clause) -> Iterator[Verb]:
    for kinds in analysis_choices(clause):
        cues = ("analyze", *(cue for kind in kinds for cue in ANALYSES[kind].cues))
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
