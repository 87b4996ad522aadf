"""Find the texts that are spelt nearly like another. Each caller says how near is near enough."""

from collections.abc import Sequence


def most_alike(text: str, known: Sequence[str], least: float, limit: int) -> list[str]:
    """Those that share at least this part of their characters with it, in order. The closest is first."""
    from rapidfuzz import fuzz, process

    found = process.extract(text, known, scorer=fuzz.ratio, score_cutoff=round(100 * least), limit=limit)
    return [other for other, _, _ in found]


def within_slips(text: str, known: Sequence[str], slips: int, limit: int) -> dict[str, int]:
    """Each with its slips, fewest first. A slip adds, drops or changes a character, or swaps two."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    found = process.extract(text, known, scorer=OSA.distance, score_cutoff=slips, limit=limit)
    return {other: int(count) for other, count, _ in found}
