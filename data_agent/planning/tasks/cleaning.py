"""Read a request to clean the table, or to say how clean it is."""

import re
from collections import defaultdict
from itertools import groupby, pairwise
from typing import Any

from data_agent.language import join_words, say
from data_agent.planning.grammar.table import facts_of
from data_agent.planning.link import Span
from data_agent.planning.tasks.analysis_options import take_outlier_rule
from data_agent.planning.tasks.calls import Call, as_json, call
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.draft import PlanDraft
from data_agent.planning.tasks.phrases import is_word
from data_agent.planning.tasks.verb import Verb
from data_agent.planning.tasks.words import Words, is_one_of, is_soft, variant
from data_agent.tables.query.conditions import tests_in
from data_agent.tables.roles import ranked_measures

VERBS = (
    "clean", "fix", "remove", "dedupe", "fill", "replace", "treat", "cap", "flag", "rename", "convert",
    "join",
)  # fmt: skip
OBJECTS = ("repeats", "gaps", "spellings", "outliers")
VERDICTS = {
    "moved": "total",
    "log": "log",
    "changes": "changes",
    "quality": "quality",
    "weird": "quality",
    "spellings": "quality",
    "repeats": "quality",
    "gaps": "gaps",
}
_SLASHED = re.compile(r"\s*([A-Za-z]/[A-Za-z])\b")


def asks_to_clean(clause: Clause) -> bool:
    cues = clause.cues
    if cues & {"undo", "raw", "dedupe", "fill", "rename", "convert"}:
        return True
    # In 删除数量大于5的行, the count is a column that is being compared.
    computes = any(
        span.is_a("function.mean", "function.count") and not (span.other and after.kind == "compare")
        for span, after in pairwise([*clause.spans, Span("stop")])
    )
    is_a_question = (computes and not clause.has("gaps", "missing")) or (
        "quality" in cues and not cues & {"fix", "remove"}
    )
    merges_labels = "join" in cues and clause.has("spellings", "value", "repeats")
    return not is_a_question and (merges_labels or bool(cues.intersection(VERBS) - {"join"}))


def asks_for_verdict(clause: Clause) -> bool:
    about_all_gaps = clause.has("missing") and not clause.columns
    return about_all_gaps or (bool(clause.cues.intersection(VERDICTS)) and "findings" not in clause.cues)


def read_verdict(clause: Clause, draft: PlanDraft) -> list[Call]:
    """As in "can I trust this data?" or "what did you change?", which change nothing."""
    words = JUDGE.words(clause)
    words.take("function.count", "function.sum", "share", "missing", "or", "most")
    words.read()
    show = next((show for cue, show in VERDICTS.items() if clause.has(cue)), "gaps")
    return [Call("clean_data", {"show": show})]


def read_cleaning(clause: Clause, draft: PlanDraft) -> list[Call]:
    last = next(reversed(draft.asked or draft.earlier), Call("")).args
    if last.get("analysis") == "outliers" and clause.columns <= set(last.get("columns", clause.columns)):
        # "Remove them" means the outliers just found, by the same rule.
        cleaning = read_treatment(clause, last.get("columns", []), "outliers")
        for treatment in cleaning.args.get("outliers", []):
            treatment.update({key: last[key] for key in ("method", "threshold") if key in last} | treatment)
        return [cleaning]
    cleaning = read_treatment(clause, [])
    # "Find and remove the outliers" asks for both.
    found = cleaning.args.get("outliers", []) if CLEAN.words(clause).has("find") else []
    studies = [{key: value for key, value in treatment.items() if key != "action"} for treatment in found]
    return [*(call("statistical_analysis", analysis="outliers", **study) for study in studies), cleaning]


def read_treatment(clause: Clause, about: list[str], topic: str | None = None) -> Call:
    """`about` is the columns that "it" means, and `topic` what "them" does: gaps, repeats or outliers."""
    words = CLEAN.words(clause)
    objects = {name for name in OBJECTS if words.has(name)} | ({"gaps"} if words.has("missing") else set())
    if not objects and topic and not words.has("column", "value"):
        objects = {topic}
    if words.has("blank_rows"):
        raise words.unclear("blank_rows", [say("tasks.ask_drop_gaps", words.language)])
    excepted = words.take_excepted() if words.has(*VERBS) else []
    if excepted:
        about = _all_but(excepted, objects, words)
        if not objects:
            words.read()
            return call("clean_data", drop_columns=about)
    lacking = [span for span in words.find("not") if words.has("remove") and words.beside(span, 1, "column")]
    if lacking and words.has("table") and not _removes_some_rows(words):  # "rows without a region"
        words.drop(*lacking)
        objects.add("gaps")
    if objects <= {"gaps"} and _removes_some_rows(words):
        for span in words.find("gaps"):  # here it is one condition among others
            words.reread(span, "missing")
        words.prefer_columns()
        where = words.read("filters", "periods").all_filters
        if not where or (objects and not any(test.op == "missing" for test in tests_in(where))):
            raise words.unclear("clean_what")
        return call("clean_data", drop_rows=[{"where": where}])
    if words.has("undo", "raw"):
        options = _undone(words)
    elif words.has("rename") and [span.kind for span in words.find("column", "value")][:1] == ["column"]:
        options = _renamed(words)
    elif words.has("convert") or (words.has("type") and not objects):
        options = _converted(words)
    elif words.has("value", "number", "quoted") and _names_a_new_value(words, objects):
        options = _as_missing(words) if words.has("gaps", "missing") else _relabelled(words)
    else:
        options = _treated(words, objects, about)
    # "Excluding outliers" is an order to remove them, but beside a verb, "except" is a condition.
    words.read(passing=("missing",) if words.has(*VERBS) else ("missing", "not.exclude"))
    return Call("clean_data", as_json(options))


def _all_but(excepted: list[str], objects: set[str], words: Words) -> list[str]:
    """A way of filling suits only some columns, so there they have to be named."""
    drops = words.has("remove") and not words.has("fill", "replace") and objects <= {"gaps"}
    suited = words.dataset.columns if drops else ranked_measures(words.dataset) * (objects == {"outliers"})
    others = [column.name for column in suited if column.name not in excepted]
    if not others or words.has("column"):
        raise words.unclear("name_the_columns", columns=join_words(excepted, words.language))
    return others


def _removes_some_rows(words: Words) -> bool:
    """Without a word for rows, "drop the West" only changes the last answer."""
    removes = words.has("remove") and not words.has("fill", "replace")
    return removes and words.has("table") and words.has("value", "number", "period", "compare", "days")


def _undone(words: Words) -> dict[str, Any]:
    if not words.has("raw"):
        return {"undo": True}
    if words.has("raw.repeats"):
        return {"repeats": "keep"}
    return {"undo": True, "repeats": "keep", "merge_spellings": False, "missing_codes": False}


def _new_wording(words: Words, after: Span, until: Span | None = None) -> str:
    """What follows "to", "as" or "with"."""
    later = [
        span for span in words.spans if span.start >= after.end and (not until or span.end <= until.start)
    ]
    marker = next((span for span in later if is_one_of(span, "into")), None)
    while later and is_one_of(later[-1], "and", "comma", "stop"):
        later.pop()
    text = words.take_text(marker.end, later[-1].end) if marker and later else ""
    if not text:
        raise words.unclear("needs_new_name", old=after.text)
    return text


def _renamed(words: Words) -> dict[str, Any]:
    olds = [s for s in words.find("column") if words.beside(s, 1, "into", past=("rename", "whole"))]
    if not olds:
        raise words.unclear("needs_new_name", old=words.find("column")[0].text)
    names = {
        words.column_of(old): _new_wording(words, old, following)
        for old, following in zip(olds, [*olds[1:], None], strict=True)
    }
    words.drop(*olds)
    return {"rename": names}


def _converted(words: Words) -> dict[str, Any]:
    kind, columns = words.take_variant("type"), words.take_columns()
    if not kind or not columns:
        raise words.unclear("convert_how")
    return {"convert": [{"column": name, "to": kind} for name in columns]}


def _names_a_new_value(words: Words, objects: set[str]) -> bool:
    first = words.find("value", "number", "quoted")[0]
    gap = next(iter(words.find("gaps", "missing")), None)
    if gap:
        return first.start < gap.start and words.has("treat", "replace", "flag") and not words.has("fill")
    return not objects and words.has("replace", "join", "rename")


def _written(span: Span) -> Any:
    return span.options[0].labels[0] if span.kind == "value" and span.options[0].labels else span.value


def _old_values(words: Words) -> list[Span]:
    """Those that are still to be read, up to the word that brings in what they become."""
    values = words.find("value", "number", "quoted")
    markers = (span.start for span in words.find("into", "treat") if span.start > values[0].start)
    end = next(markers, len(words.text))
    return [span for span in values if span.start < end]


def _as_missing(words: Words) -> dict[str, Any]:
    """As in "treat -1 in age as missing", or "-1 in age and 0 in income"."""
    olds, named = _old_values(words), words.find("column")
    by_column: dict[str, list[Any]] = {}
    runs = [
        list(run) for _, run in groupby(sorted([*olds, *named], key=lambda s: s.start), named.__contains__)
    ]
    for first, second in zip(runs[::2], runs[1::2], strict=True) if len(runs) % 2 == 0 else [(olds, named)]:
        values, places = (first, second) if first[0] in olds else (second, first)
        columns = [*map(words.column_of, places)] or [span.column for span in values if span.options]
        if not columns:
            raise words.unclear("in_which_column", value=olds[0].text)
        for name in dict.fromkeys(columns):
            by_column.setdefault(name, []).extend(map(_written, values))
    words.drop(*olds, *named)
    return {"as_missing": by_column}


def _relabelled(words: Words) -> dict[str, Any]:
    """As in "merge NYC into New York", or "replace M with Male and F with Female"."""
    pairs: list[tuple[Span, str]] = []
    while not pairs or _starts_a_pair(words, next(iter(words.find("value")), None)):
        olds = _old_values(words)
        if any(span.kind != "value" for span in olds):
            raise words.unclear("no_such_label", value=olds[0].text)
        new = _new_wording(words, olds[-1], _end_of_label(words, olds[-1]))
        pairs += [(span, new) for span in olds]
        words.drop(*olds)
    named, mappings = words.take_columns(), defaultdict[tuple[str, ...], dict[str, str]](dict)
    for old, new in pairs:
        mappings[tuple(named or [old.column])][str(_written(old))] = new
    return {"merge_labels": [{"columns": list(key), "mapping": each} for key, each in mappings.items()]}


def _starts_a_pair(words: Words, span: Span | None) -> bool:
    return bool(span and span.kind == "value" and words.beside(span, 1, "into"))


def _end_of_label(words: Words, old: Span) -> Span | None:
    """A new label stops where the request goes on: to its column, to some rows, or to another label."""
    later = [span for span in words.spans if span.start >= old.end]
    for before, span in pairwise(later):
        if is_one_of(before, "into"):
            continue
        narrows = span.is_a("in", "not.exclude", "only", "edge") and words.beside(
            span, 1, "column", "value", "period", "days", past=("table", "only")
        )
        if narrows or (before.is_a("and", "comma") and _starts_a_pair(words, span)):
            return span
    return None


def _treated(words: Words, objects: set[str], about: list[str]) -> dict[str, Any]:
    removes = words.has("remove", "not.exclude")
    options: dict[str, Any] = {}
    drops_gaps = removes and not words.has("fill", "replace")
    on_gaps = "gaps" in objects or words.has("fill")
    fillings = _fillings(words) if on_gaps and not drops_gaps else []
    rule = take_outlier_rule(words) if "outliers" in objects else {}
    if on_gaps or "outliers" in objects:
        _refuse_a_part(words, objects)
    columns = words.take_columns()
    if "repeats" in objects or words.has("dedupe"):
        options |= {"repeats_by": columns} if columns and len(objects) < 2 else {"repeats": "all"}
    if on_gaps:
        treatments = fillings or [{"action": "drop" if drops_gaps else "typical"}]
        options["gaps"] = [{"columns": columns or about, **treatment} for treatment in treatments]
    if "outliers" in objects:
        action = "drop" if removes else "cap" if words.has("cap") else "flag" if words.has("flag") else None
        if action is None:
            where = say("tasks.in_column", words.language, column=columns[0]) if columns else ""
            choices = (
                say(f"tasks.ask_{verb}", words.language, where=where) for verb in ("flag", "cap", "drop")
            )
            raise words.unclear("outliers_how", choices)
        options["outliers"] = [{"action": action, "columns": columns or about, **rule}]
    if "spellings" in objects or (words.has("labels") and not options):
        options["merge_labels"] = [{"columns": columns}]
    return options or _whole_columns(words, columns, removes)


def _refuse_a_part(words: Words, objects: set[str]) -> None:
    """Gaps and outliers are treated over a whole column: not within groups, and not at one end."""
    for lead, span in pairwise(span for span in words.spans if span.kind != "filler"):
        is_a_split = span.kind == "column" and not facts_of(words.dataset).is_measure(span.column)
        if (
            is_a_split
            and (lead.is_a("by", "each") or is_word(lead.text, "per_group"))
            and "repeats" not in objects
        ):
            raise words.unclear("cannot_use_groups", text=words.text)
    for word in words.find("adjective", "sign") if "outliers" in objects else ():
        raise words.unclear("one_tail", word=word.text)


def _whole_columns(words: Words, columns: list[str], removes: bool) -> dict[str, Any]:
    if removes and columns and words.has("whole"):
        return {"drop_columns": columns}
    if not words.has("clean", "fix"):
        raise words.unclear("clean_what")
    labelled = [name for name in columns if words.dataset.column(name).type == "text"]
    return {"merge_labels": [{"columns": labelled}]} if labelled else {}


def _fillings(words: Words) -> list[dict[str, Any]]:
    """What gaps are to be filled with. Of several ways, each has its own columns."""
    if any(span.tag == "fill.unsupported" for span in words.find("fill")):
        raise words.unclear("fill_how")
    for marker in words.find("into"):
        _mend_filling(marker, words)
    ways = [(span, way) for span in words.spans if (way := _way_to_fill(span, words))]
    fillings = [way for _, way in ways[:1]]
    if any(way not in fillings for _, way in ways):
        named = words.find("column")
        # English names the columns before their filling, and 用0填充… after it.
        leads = bool(named) and named[0].start < ways[0][0].start
        edges = [span.start for span, _ in ways]
        stretches = pairwise([0, *edges] if leads else [*edges, len(words.text)])
        shares = [[words.column_of(s) for s in named if start <= s.start < end] for start, end in stretches]
        if not all(shares) or sum(map(len, shares)) < len(named):
            raise words.unclear("one_at_a_time", first=ways[0][0].text, second=ways[-1][0].text)
        fillings = [way | {"columns": share} for (_, way), share in zip(ways, shares, strict=True)]
    words.drop(*(span for span, _ in ways))
    return fillings


def _mend_filling(marker: Span, words: Words) -> None:
    """After "with", 2000 is no year, and N/A is one label whatever its letters were linked to."""
    if year := words.beside(marker, 1, "period"):
        words.reread(year, "number")
    elif joined := _SLASHED.match(words.text, marker.end):
        start, end = joined.span(1)
        label = Span("quoted", value=words.take_text(start, end), start=start, end=end, text=joined[1])
        words.spans.insert(words.spans.index(marker) + 1, label)


def _way_to_fill(span: Span, words: Words) -> dict[str, Any] | None:
    """A label or a number is the filling only where it is given as one. Elsewhere it picks rows."""
    if span.is_a("function.mean", "function.median"):
        return {"action": span.tag}
    if is_one_of(span, "fill"):
        return {"action": variant(span)} if variant(span) else None
    before = [other for other in words.spans if other.end <= span.start and other.kind != "filler"]
    after = [other for other in words.spans if other.start >= span.end and not is_soft(other)]
    lead = next((other for other in reversed(before) if not other.is_a("keyword.plain", "of")), Span("stop"))
    is_given = is_one_of(lead, "into") or any(
        is_word(s.text, "giving") for s in before if s.start >= lead.end
    )
    if span.is_a("number", "quoted", "value"):
        is_bare = is_one_of(lead, "fill", "gaps", "missing", "column") and not is_soft(before[-1])
        is_bare = is_bare and all(other.is_a("stop") for other in after)
        is_meant = is_given or (is_bare and not words.has("into"))
        return {"action": "value", "value": _written(span)} if is_meant else None
    is_cut_short = any(other.kind == "unknown" for other in after[:1]) or is_word(span.text, "negating")
    is_one_word = span.is_a("unknown", "aside", "not") and not is_cut_short
    return {"action": "value", "value": span.text} if is_given and is_one_word else None


CLEAN = Verb("clean", read_cleaning, (*VERBS, *OBJECTS, "undo", "raw"), ("cleaning",))
JUDGE = Verb("judge", read_verdict, (*VERDICTS, "analyze", "clean"), ("quality",))
