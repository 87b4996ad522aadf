"""Which analyses a clause could be asking for, by name or in everyday words."""

from collections import Counter
from collections.abc import Callable

from data_agent.analysis.layouts.experiments import find_arm
from data_agent.analysis.layouts.quotes import find_quotes
from data_agent.analysis.study.subjects import usual_date
from data_agent.planning.grammar.table import facts_of
from data_agent.planning.scope import outcome_columns
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.phrases import holds, is_word
from data_agent.planning.tasks.words import is_soft, no_table

# Those that can be asked for together: "the trend and seasonality of revenue".
_LISTED = {
    "difference": "difference",
    "correlation": "correlation",
    "pays_off": "correlation",
    "shape": "distribution",
    "seasonality": "seasonality",
    "trend": "trend",
    "concentration": "concentration",
    "retention": "retention",
    "review": "performance",
    "indicators": "performance",
}
_OF_A_FIELD = ("funnel", "budget", "durations", "survey", "themes", "segments")
# With one of these, everyday words ask for a table or a chart.
_QUESTION_WORDS = (
    "chart", "channel", "axis", "function", "by", "each", "every", "top", "most", "sort", "share",
)  # fmt: skip
_MOVEMENT = ("growth", "prior", "rising", "remove", "price_volume", "anomalies")


def named_analyses(clause: Clause) -> list[str]:
    return next(iter(analysis_choices(clause, implied=False)), [])


def analysis_choices(clause: Clause, implied: bool = True) -> list[list[str]]:
    """Each way to read it, the likeliest first. Everyday words count only where no analysis is named."""
    cues = clause.cues
    named = {
        "experiment": cues & {"experiment", "difference"} and _is_an_experiment(clause),
        "prices": _is_about_prices(clause),
        "indicators": "indicators" in cues and _is_by_year(clause),
        **{kind: kind in cues for kind in _OF_A_FIELD},
        "gap": cues & {"why", "drives"} and _is_about_a_gap(clause),
        "change": cues & {"why", "price_volume", "drives"} and _is_about_a_move(clause),
        "drivers": (cues & {"why", "drives", "risk"} and not clause.has("why.bridge"))
        or ("predict" in cues and clause.has("ask.who")),
        "regression": "regression" in cues or _predicts_from_columns(clause),
        "forecast": cues & {"forecast", "predict"} or _looks_ahead(clause),
    }
    choices = [*([kind] for kind, holds in named.items() if holds), *filter(None, [_listed(clause)])]
    if named["gap"]:  # no change over time says why one group trails another
        choices = [kinds for kinds in choices if kinds not in (["change"], ["drivers"])]
    elif named["change"]:  # what goes with a level is no answer to why it moved
        choices = [kinds for kinds in choices if kinds != ["drivers"]]
    return choices or ([[kind] for kind in _implied(clause)[:1]] if implied else [])


def _listed(clause: Clause) -> list[str]:
    cues = clause.cues
    kinds = list(dict.fromkeys(kind for cue, kind in _LISTED.items() if cue in cues))
    if "retention" in kinds and _has_table(clause) and not _has_time(clause) and _has_outcome(clause):
        kinds.remove("retention")  # of staff, it is the share who stayed
    if len(kinds) > 1 and "difference" in kinds:  # "is the trend significant"
        kinds.remove("difference")
    if cues & {"anomalies", "outliers"} or ("weird" in cues and clause.has("column", "value", "period")):
        in_time = "outliers" not in cues or clause.has("time", "unit", "every")
        kinds += ["trend"] * (_says_trend(clause) and "trend" not in kinds)
        kinds.append("anomalies" if in_time and (_has_time(clause) or clause.has("time")) else "outliers")
    return kinds or ["basic"] * ("basic" in cues and not clause.has("distribution"))


def _implied(clause: Clause) -> list[str]:
    kinds = [kind for kind, is_asked in _IMPLIED.items() if _has_table(clause) and is_asked(clause)]
    if "findings" in clause.cues or ("analyze" in clause.cues and _is_bare(clause)):
        kinds.append("basic" if _has_table(clause) and len(clause.dataset.columns) == 1 else "findings")
    return kinds


def _is_an_experiment(clause: Clause) -> bool:
    """Beside the name of a test, or of another column to compare by, it is a plain difference."""
    arm = find_arm(clause.dataset) if _has_table(clause) else None
    if "experiment" in clause.cues:
        return True
    others = [span for span in clause.spans if span.is_a("value", "by", "period") and span.column != arm]
    return arm is not None and not others and len(clause.columns - {arm}) < 2


def _is_about_prices(clause: Clause) -> bool:
    """On a table of quotes, "how did it do" asks for its return."""
    if not (_has_table(clause) and clause.cues & {"prices", "how"}):
        return False
    is_asked = "prices" in clause.cues or (not _measures(clause) and _performance(clause))
    return is_asked and find_quotes(clause.dataset, None) is not None


def _is_by_year(clause: Clause) -> bool:
    date = usual_date(clause.dataset) if _has_table(clause) else None
    return date is not None and date.type != "datetime"


def _is_about_a_gap(clause: Clause) -> bool:
    """ "Why is North lower than East" is, and "why is North so low". "Why did North fall" is not."""
    if not _has_table(clause):
        return False
    words = clause.words(("why", "drives"), "change")
    labels = Counter(span.column for span in words.find("value") if not span.weak)
    ways = words.find("up", "down", "compare", "degree", "most", "adjective")
    if words.has("growth", "prior") or any(
        s.kind == "keyword" and not is_word(s.text, "standing") for s in ways
    ):
        return False
    if 2 in labels.values():
        return bool(ways) or words.has("difference", "than", "versus") or holds(clause.text, "standing")
    is_an_outcome = labels.keys() <= outcome_columns(clause.dataset)
    return bool(labels and ways) and not (is_an_outcome or words.has("period", "number", "than"))


def _is_about_a_move(clause: Clause) -> bool:
    """ "Why did churn go up" is; "why do people leave" is not. A bare "why?" is, where there are dates."""
    if not _has_table(clause):
        return True
    if clause.has("likely"):
        return False
    words = clause.words(("why", "drives", "rising", "price_volume"), "change")
    statuses = {span.column for span in clause.spans if span.kind == "value"} & outcome_columns(
        clause.dataset
    )
    if any(
        not holds(span.text, "level_word")
        for span in words.find(*_MOVEMENT, "up", "down", "compare", "degree")
    ):
        return _has_time(clause) or not clause.has("value", "event")
    of_the_business = all(map(facts_of(clause.dataset).is_flow, clause.columns)) and not clause.has(
        "metric", "unknown"
    )
    is_bare = "why" in clause.cues and of_the_business and not clause.has("event") and not statuses
    return _has_time(clause) and (
        is_bare or (clause.has("period") and (words.has("up", "down") or not clause.has("event")))
    )


def _has_table(clause: Clause) -> bool:
    return clause.dataset is not no_table()


def _has_time(clause: Clause) -> bool:
    return _has_table(clause) and usual_date(clause.dataset) is not None


def _has_outcome(clause: Clause) -> bool:
    return any(event.is_outcome for event in clause.dataset.card.events)


def _measures(clause: Clause) -> list[str]:
    return [name for name in clause.columns if facts_of(clause.dataset).is_measure(name)]


def _is_bare(clause: Clause) -> bool:
    return not clause.has(*_QUESTION_WORDS)


def _only_amounts(clause: Clause) -> bool:
    """A label or a category beside the amounts calls for a chart with colours."""
    continuous = all(map(facts_of(clause.dataset).is_continuous, clause.columns))
    return continuous and not clause.has("versus", "value")


def _only_flows(clause: Clause) -> bool:
    return all(map(facts_of(clause.dataset).is_flow, _measures(clause)))


def _says_trend(clause: Clause) -> bool:
    """Of the words for time, "over time" only asks for a chart."""
    return any(span.kind == "time" and holds(span.text, "trend") for span in clause.spans)


def _compares(clause: Clause) -> bool:
    return clause.asks_whether and clause.has("compare", "degree", "difference") and not clause.has("number")


def _has_unit(clause: Clause) -> bool:
    return clause.has("unit", "period", "number") or any(
        s.other and s.other.kind == "unit" for s in clause.spans
    )


def _looks_ahead(clause: Clause) -> bool:
    return clause.has("ahead.named") or ("ahead" in clause.cues and _has_unit(clause))


def _predicts_from_columns(clause: Clause) -> bool:
    is_in_time = _looks_ahead(clause) or clause.has("period", "time", "each")
    return "predict" in clause.cues and not is_in_time and len(_measures(clause)) > 1


def _concentration(clause: Clause) -> bool:
    """As in "what share comes from the top 20%" or "do 20% of customers bring 80%"."""
    percents = sum(span.is_a("number.percent") for span in clause.spans)
    of_the_top = percents > 0 and clause.has("top.high") and clause.has("share", "ask.amount")
    return of_the_top or (percents == 2 and clause.asks_whether and not clause.has("compare", "between"))


def _seasonality(clause: Clause) -> bool:
    """As in "do we sell more on weekends", which needs totals per day."""
    return clause.has("days") and _compares(clause) and _has_time(clause) and _only_flows(clause)


def _correlation(clause: Clause) -> bool:
    between_amounts = _only_amounts(clause) and len(clause.columns) > 1
    return clause.has("relation") and _is_bare(clause) and (clause.asks_whether or between_amounts)


def _distribution(clause: Clause) -> bool:
    return clause.has("distribution") and _is_bare(clause) and bool(clause.columns) and _only_amounts(clause)


def _difference(clause: Clause) -> bool:
    """As in "is there a difference between A and B" or "do A really spend more than B"."""
    doubted = _compares(clause) and (clause.has("days") or ("really" in clause.cues and clause.has("value")))
    return (doubted or (clause.has("difference") and clause.asks_whether)) and not clause.has("period")


def _experiment(clause: Clause) -> bool:
    """As in "did the test beat the control"."""
    arms = {span.column for span in clause.spans if span.kind == "value"}
    return (
        _compares(clause)
        and not _measures(clause)
        and not clause.has("metric")
        and arms == {find_arm(clause.dataset)}
    )


def _trend(clause: Clause) -> bool:
    by_name = _says_trend(clause) and _is_bare(clause) and _only_amounts(clause) and not clause.has("prior")
    return _has_time(clause) and (by_name or ("rising" in clause.cues and clause.asks_whether))


def _performance(clause: Clause) -> bool:
    """As in "how did sales go" or 去年销售怎么样, but not "how is X rated"."""
    if (
        clause.has("period")
        and clause.has("versus")
        and all(is_soft(s) or s.is_a("period", "versus", "stop") for s in clause.spans)
    ):
        return _has_time(clause)  # "YTD vs last year" names no figure
    if "how" not in clause.cues or not _has_time(clause) or not _is_bare(clause):
        return False
    is_a_look_up = clause.has("value") and not clause.has("period")
    of_the_business = _only_flows(clause) and len(_measures(clause)) == len(clause.columns)
    is_implied = of_the_business and not is_a_look_up and not clause.has("growth", "versus", "contrast")
    return is_implied or clause.words(("how",), "performance").has("fare")


_IMPLIED: dict[str, Callable[[Clause], bool]] = {
    "concentration": _concentration,
    "seasonality": _seasonality,
    "correlation": _correlation,
    "distribution": _distribution,
    "experiment": _experiment,
    "difference": _difference,
    "trend": _trend,
    "performance": _performance,
}
