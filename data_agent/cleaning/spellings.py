"""Labels that are spellings of one another."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import narwhals as nw

from data_agent.cleaning.ledger import Action, Ledger
from data_agent.cleaning.options import MergeLabels
from data_agent.core.errors import DataAgentError
from data_agent.glossary.families import known_values
from data_agent.language.similar import within_slips
from data_agent.language.text import HAN
from data_agent.reading.words import is_named
from data_agent.tables.backends.rows import relabelled
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.profile import labels

Counts = Mapping[str, int]

MOST_LABELS_TO_COMPARE = 5_000
_SPACE_BESIDE_HAN = re.compile(f"(?<={HAN.pattern}) | (?={HAN.pattern})")
# Full-width letters and signs become ordinary ones, and invisible characters go.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("", "", "\u200b\ufeff")
_CASE_NEVER_MATTERS = ("country", "state", "region", "city", "gender", "currency", "status", "period")


def text_categories(dataset: Dataset) -> list[Column]:
    return [column for column in dataset.columns if column.is_text_category]


def merge_spellings(ledger: Ledger) -> None:
    dataset = ledger.dataset
    mappings = {c.name: spelling_variants(labels(dataset, c.name), c) for c in text_categories(dataset)}
    _relabel(ledger, "merge_spellings", mappings)


def merge_labels(ledger: Ledger, request: MergeLabels) -> None:
    dataset = ledger.dataset
    columns = [dataset.column(name) for name in request.columns] or text_categories(dataset)
    for column in columns:
        if column.type != "text":
            raise DataAgentError("cleaning.not_labels", name=column.name)
    counts = {column.name: labels(dataset, column.name) for column in columns}
    if not request.mapping:
        for name in request.columns:
            if len(counts[name]) > MOST_LABELS_TO_COMPARE:
                raise DataAgentError(
                    "cleaning.too_many_labels", name=name, limit=f"{MOST_LABELS_TO_COMPARE:,}"
                )
        _relabel(ledger, "merge_labels", {name: near_identical(found) for name, found in counts.items()})
        return
    wanted = {_folded(old): new for old, new in request.mapping.items()}
    present = {_folded(label) for found in counts.values() for label in found}
    if absent := [old for old in request.mapping if _folded(old) not in present]:
        choices = ", ".join([label for found in counts.values() for label in list(found)[:15]][:30])
        raise DataAgentError("cleaning.no_label", label=absent[0], choices=choices)
    mappings = {
        name: {label: new for label in found if (new := wanted.get(_folded(label), label)) != label}
        for name, found in counts.items()
    }
    _relabel(ledger, "merge_labels", mappings)


def _relabel(ledger: Ledger, action: Action, mappings: Mapping[str, Mapping[str, str]]) -> None:
    mappings = {name: mapping for name, mapping in mappings.items() if mapping}
    if mappings:
        touched = {name: nw.col(name).is_in(list(mapping)) for name, mapping in mappings.items()}
        details = {name: {"mapping": mapping} for name, mapping in mappings.items()}
        ledger.edit(action, touched, relabelled(ledger.dataset.frame, mappings), details)


def _spaced(label: str) -> str:
    if label.isascii():
        return " ".join(label.split())
    return _SPACE_BESIDE_HAN.sub("", " ".join(label.translate(_PLAIN).split()))


def _folded(label: str) -> str:
    return _spaced(label).lower()


def _grouped(spellings: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    groups = defaultdict(list)
    for label in spellings:
        groups[key(label)].append(label)
    return [group for group in groups.values() if len(group) > 1]


def _to_commonest(group: list[str], counts: Counts) -> dict[str, str]:
    """Between equally common spellings, "North" is kept before "NORTH" or "north"."""
    tidy: dict[str, int] = defaultdict(int)
    for label in group:
        tidy[" ".join(label.replace("\u200b", "").split())] += counts[label]
    best = max(
        tidy, key=lambda label: (tidy[label], label == _spaced(label), label.istitle(), not label.islower())
    )
    return {label: best for label in group if label != best}


def spelling_variants(counts: Counts, column: Column) -> dict[str, str]:
    """From each label that differs from a commoner one only in case or spacing, to that one."""
    groups = _grouped(counts, _folded)
    if column.meaning == "code" or _holds_logins(column):
        groups = _grouped(counts, _spaced)
    elif any(_case_may_matter(group, counts, column) for group in groups if _looks_coded(group)):
        words = [group for group in groups if not _looks_coded(group)]
        codes = [label for group in groups if _looks_coded(group) for label in group]
        groups = [*words, *_grouped(codes, _spaced)]
    return {old: new for group in groups for old, new in _to_commonest(group, counts).items()}


def _holds_logins(column: Column) -> bool:
    """As under "user" or "screen name", but not under "user country"."""
    is_other = column.meaning not in (None, "customer", "name", "employee")
    return is_named(column.name, "login_names") and not is_other


def _looks_coded(group: list[str]) -> bool:
    """Short, or one word with digits or with capitals inside it: "mW", "x7Kq", "aBcD"."""
    folded = _folded(group[0])
    if folded in known_values("caseless") or " " in folded or not folded.isascii():
        return False
    spellings = {_spaced(label) for label in group}
    irregular = [text for text in spellings if text not in (text.lower(), text.upper(), text.title())]
    return len(folded) <= 3 or len(irregular) > 1 or any(letter.isdigit() for letter in folded)


def _case_may_matter(group: list[str], counts: Counts, column: Column) -> bool:
    cased: dict[str, int] = defaultdict(int)
    for label in group:
        cased[_spaced(label)] += counts[label]
    if len(cased) < 2 or column.meaning in _CASE_NEVER_MATTERS:
        return False
    folded = _folded(group[0])
    if len(folded) <= 2 or column.meaning == "unit":
        return True
    if folded.isalpha() and set(cased) <= {folded, folded.upper(), folded.title()}:
        return False
    # A slip is rare beside the right spelling. Two codes in real use are not.
    return max(cased.values()) < 0.9 * sum(cased.values())


def near_identical(counts: Counts) -> dict[str, str]:
    """From each label to a commoner one that differs by punctuation, or by a slip of the keyboard."""
    if len(counts) > MOST_LABELS_TO_COMPARE:
        return {}
    mapping: dict[str, str] = {}
    kept: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: -counts[label]):
        # Signs that tell labels apart stay: "C++", "A-", "1.5".
        letters = re.sub(r"(?<!\d)[.,](?!\d)|[\s'’_]|(?<=\D)-(?=\w)", "", label.lower())
        if len(letters) > 2 and letters in kept:
            mapping[label] = kept[letters]
            continue
        wordlike = len(letters) >= 4 and letters.isascii() and letters.isalpha()
        # One edit only: two would turn "North" into "South" and "Austria" into "Australia".
        close = within_slips(letters, list(kept), slips=1, limit=5) if wordlike else {}
        targets = [kept[other] for other in close if _is_slip(label, kept[other], counts)]
        if targets:
            mapping[label] = targets[0]
        else:
            kept.setdefault(letters, label)
    return mapping


def _is_slip(label: str, other: str, counts: Counts) -> bool:
    """Rare beside the other, and alike in what tells real labels apart: "Plan B", "Class II", "Gambia"."""

    def marks(text: str) -> tuple[str, list[str]]:
        return text.strip().lower()[:1], re.findall(r"\b[a-z]{1,3}\b", text.lower())

    # Changing a letter of a short word often makes another real one: "Iran", "Iraq".
    swapped = len(label) == len(other) < 8 and sorted(label.lower()) != sorted(other.lower())
    return counts[label] * (50 if swapped else 4) <= counts[other] and marks(label) == marks(other)
