"""Decide what each clause asks for, from its cues, and have that task read it."""

import re
from collections.abc import Callable
from functools import partial

from data_agent.planning.linking.shape import shape_of
from data_agent.planning.linking.text import HAN
from data_agent.planning.tasks import cleaning, files, scenarios
from data_agent.planning.tasks.analyses import analysis_words, read_analyses
from data_agent.planning.tasks.calls import Call, as_json, call
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.combining import read_combining
from data_agent.planning.tasks.derived import read_derived
from data_agent.planning.tasks.draft import OVERVIEW, Draft
from data_agent.planning.tasks.validation import read_validation
from data_agent.planning.tasks.words import no_table
from data_agent.tables.roles import main_date

_YES_OR_NO = re.compile(r"^(?:is|are|was|were|do|does|did|has|have) |吗", re.IGNORECASE)
Task = Callable[[], list[Call]]
_NAMED_BY = {
    "difference": "difference", "correlation": "correlation", "drives": "correlation", "pays_off": "correlation",
    "shape": "distribution", "seasonality": "seasonality", "trend": "trend", "concentration": "concentration",
    "retention": "retention", "review": "performance",
}  # fmt: skip
# With these, a request is first of all a question or a chart.
_QUESTION_WORDS = ("chart", "channel", "axis", "function", "by", "each", "every", "top", "most", "sort", "share")


def _has_time(clause: Clause) -> bool:
    return clause.dataset is not no_table() and bool(main_date(clause.dataset) or shape_of(clause.dataset).year)


def _asks_whether(clause: Clause) -> bool:
    return clause.has("ask.whether") or bool(_YES_OR_NO.search(clause.text))


def _measures(clause: Clause) -> list[str]:
    return [name for name in clause.columns if shape_of(clause.dataset).is_measure(name)]


def named_analyses(clause: Clause) -> list[str]:
    """Those that the clause names outright."""
    cues = clause.cues
    if cues & {"why", "price_volume"}:
        return ["change"]
    # "Next" looks ahead only before a unit of time; 明年 holds its own.
    ahead = any(span.is_a("keyword.ahead") and HAN.match(span.text) for span in clause.spans)
    ahead = ahead or ("ahead" in cues and clause.has("unit", "period", "number"))
    looks_ahead = ahead or clause.has("period")
    if "regression" in cues or ("predict" in cues and len(clause.columns) > 1 and not looks_ahead and not clause.has("each", "time") and len(_measures(clause)) > 1):
        return ["regression"]
    if cues & {"forecast", "predict"} or ahead:
        return ["forecast"]
    kinds = [kind for cue, kind in _NAMED_BY.items() if cue in cues]
    if "difference" in kinds and len(kinds) > 1:  # "is the trend significant"
        kinds.remove("difference")
    if cues & {"anomalies", "outliers"}:
        in_time = clause.has("time", "unit", "every") or "outliers" not in cues
        kinds.append("anomalies" if in_time and (_has_time(clause) or clause.has("time")) else "outliers")
        if any(span.kind == "time" and span.text.lower().startswith(("trend", "趋势", "走势")) for span in clause.spans):
            kinds.insert(0, "trend")
    if "basic" in cues and not kinds and not clause.has("distribution"):
        kinds.append("basic")
    return list(dict.fromkeys(kinds))


def implied_analysis(clause: Clause) -> str | None:
    """One that everyday words point to: "how did sales go", "do we sell more on weekends"."""
    if clause.dataset is no_table():
        return "findings" if clause.cues & {"analyze", "findings"} else None
    asks_whether = _asks_whether(clause)
    measures, plain = _measures(clause), not clause.has(*_QUESTION_WORDS)
    compares = clause.has("compare", "degree", "difference") and not clause.has("number")
    percents = sum(span.is_a("number.percent") for span in clause.spans)
    if (percents == 2 and asks_whether) or clause.has("top.high") and percents and (clause.has("share", "ask.amount") or "贡献" in clause.text):
        return "concentration"
    if clause.has("days") and compares and asks_whether and _has_time(clause):
        return "seasonality" if not measures or all(map(shape_of(clause.dataset).is_flow, measures)) else "difference"
    if clause.has("relation") and plain and (len(measures) > 1 or asks_whether):
        return "correlation"
    if clause.has("distribution") and plain and measures and all(map(shape_of(clause.dataset).is_continuous, clause.columns)):
        return "distribution"
    doubted = "really" in clause.cues and compares and clause.has("value")
    if (clause.has("difference") or doubted) and asks_whether and not clause.has("period"):
        return "difference"
    if _has_time(clause) and (("rising" in clause.cues and asks_whether) or (clause.has("time") and plain and not clause.has("versus", "prior"))):
        return "trend"
    if "how" in clause.cues and _has_time(clause) and plain and _asks_how_it_went(clause):
        return "performance"
    if "findings" in clause.cues or ("analyze" in clause.cues and plain):
        return "basic" if len(clause.dataset.columns) == 1 else "findings"
    return None


def _asks_how_it_went(clause: Clause) -> bool:
    words = clause.words(("how",), "performance")
    flows = all(map(shape_of(clause.dataset).is_flow, clause.columns))
    return words.has("fare") or (flows and (clause.has("period") or not clause.has("value")) and not clause.has("growth", "versus", "contrast"))


def _analyses(clause: Clause, draft: Draft, kinds: list[str]) -> list[Call]:
    words = analysis_words(clause, kinds)
    # Within a request, a bare "find outliers" is about what was just asked. Across requests it takes an "it".
    bare_follow_up = kinds[0] in ("change", "difference") and not words.has("value", "period", "price_volume", "rising")
    earlier = draft.earlier if words.has("it") or bare_follow_up else []
    asked = [made for made in draft.asked or earlier if "query" in made.args or "analysis" in made.args]
    about = asked[-1] if asked and kinds != ["findings"] else None
    if kinds == ["change"] and not about and not _asks_about_a_change(clause, words.has("up", "down", "price_volume")):
        raise words.unclear("why_what")
    return read_analyses(words, kinds, about)


def _asks_about_a_change(clause: Clause, moved: bool) -> bool:
    return moved or clause.has("growth", "period", "prior", "rising", "compare", "degree") or not clause.has("column", "value")


def _overview(clause: Clause) -> list[Call]:
    words = clause.words(("overview", "analyze"), "overview")
    reading = words.read("filters", "periods")
    return [call(OVERVIEW.tool, filters=reading.all_filters, chart=as_json(reading.chart))]


def _layout(clause: Clause, draft: Draft) -> list[Call]:
    words = clause.words(("layout",), "layout")
    words.take("function.count")
    words.read()
    return [Call("load_dataset", draft.preparation.loads[0])]


def _cleaning(clause: Clause, draft: Draft) -> list[Call]:
    last = (draft.asked or draft.earlier or [Call("")])[-1]
    if last.args.get("analysis") != "outliers" or not clause.columns <= set(last.args.get("columns", clause.columns)):
        found = cleaning.read_cleaning(clause, [])
        # "Find and remove the outliers" asks for both.
        treatments = found[0].args.get("outliers", []) if clause.words((), "cleaning").has("find") else []
        studies = [{key: value for key, value in treatment.items() if key != "action"} for treatment in treatments]
        return [*(call("statistical_analysis", analysis="outliers", **study) for study in studies), *found]
    found = cleaning.read_cleaning(clause, last.args.get("columns", []), "outliers")
    rule = {key: last.args[key] for key in ("method", "threshold") if key in last.args}
    for treatment in found[0].args.get("outliers", []):
        treatment.update(rule | treatment)
    return found


def _is_cleaning(clause: Clause, draft: Draft) -> bool:
    cues = clause.cues
    if cues & {"undo", "raw", "dedupe", "fill", "rename", "convert"}:
        return True
    if cues & {"why", "forecast", "trend", "anomalies", "how"} and not cues & {"clean", "fix"}:
        return False
    if cues & {"moved", "changes", "log", "export"} or clause.has("function.mean", "function.count") and not clause.has("gaps", "missing"):
        return False
    if "quality" in cues and not cues & {"fix", "remove"}:
        return False
    if cues & {"flag", "treat"} and clause.has("outliers") and draft.asked:
        return False
    return bool(cues.intersection(cleaning.VERBS) - {"join"}) or ("join" in cues and clause.has("spellings", "value", "repeats"))


def find_task(clause: Clause, draft: Draft) -> Task | None:
    """None where the clause is a plain question."""
    cues, kinds = clause.cues, named_analyses(clause)
    if "what_if" in cues or ("would" in cues and clause.has("if")):
        return partial(scenarios.read_what_if, clause)
    if "given_away" in cues and "pays_off" not in cues:
        return partial(scenarios.read_given_away, clause)
    if "usual" in cues:
        return partial(scenarios.read_against_usual, clause)
    if "derive" in cues:
        return partial(read_derived, clause)
    if ("report" in cues and "quality" not in cues) or clause.has(*files.DOCUMENTS):
        return partial(files.read_report, clause, draft, [kind for kind in kinds if kind not in ("basic", "performance")])
    if "export" in cues or ("format" in cues and not cues & {"clean", "analyze", "join", "stack"}):
        return partial(files.read_export, clause, draft)
    asks_if_unique = _asks_whether(clause) and clause.columns and clause.spans[-1 - clause.has("stop")].text.lower() == "unique"
    if cues & {"validate", "every_row"} and not kinds or asks_if_unique:
        return partial(read_validation, clause)
    if _is_cleaning(clause, draft):
        return partial(_cleaning, clause, draft)
    if cues & {"join", "stack", "unpivot"} and not clause.has("chart"):
        return partial(read_combining, clause, draft)
    if kinds:
        return partial(_analyses, clause, draft, kinds)
    if cues & {*cleaning.VERDICTS, "spellings"} and "findings" not in cues or (clause.has("missing") and not clause.columns):
        return partial(cleaning.read_verdict, clause)
    if "layout" in cues:
        return partial(_layout, clause, draft)
    draws_the_last = any("query" in made.args for made in draft.asked or draft.earlier) and (draft.asked or "overview" not in cues or clause.words(()).has("it"))
    if clause.has("overview", "chart.any", "chart.heatmap") and not (clause.columns or draws_the_last or clause.has("function", "again", "time", "by")):
        return partial(_overview, clause)
    kind = implied_analysis(clause)
    return partial(_analyses, clause, draft, [kind]) if kind else None


def is_first_a_question(clause: Clause) -> bool:
    """Whether the question parser should try before the task does."""
    drawn = clause.has("chart", "channel", "axis") and bool(clause.columns) and not clause.has("chart.heatmap")
    shapes_a_chart = clause.cues <= {"correlation", "overview", "analyze", "how", "basic"} and (drawn or clause.has("function.mean", "function.sum", "function.count"))
    return clause.cue_may_be_data or shapes_a_chart
