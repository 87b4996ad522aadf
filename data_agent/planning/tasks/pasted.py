"""Find numbers or rows pasted into a request."""

import json
import re
from dataclasses import dataclass
from itertools import groupby

from data_agent.language import Language, say

_NUMBER = r"-?\d+(?:\.\d+)?"
_GROUPED_NUMBER = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d|,\d)|" + _NUMBER)
_LIST = re.compile(
    rf"(?<![\w.])(?a:{_NUMBER}(?:(?:[\s,，、;；]++(?:and )?|和){_NUMBER}){{2,}}+)".replace(r"\w", "0-9A-Za-z")
)
_SEPARATORS = ("\t", "|", ",", ";", "，")
_FEWEST_LINES = 3


@dataclass(frozen=True)
class Pasted:
    rows: str  # as load_dataset takes them
    request: str  # the words around them
    set_apart: bool = True  # by a colon, brackets or line breaks, so that they cannot be part of a question


def find_pasted(request: str, language: Language) -> Pasted | None:
    request = re.sub(r"```\w*", "", request)
    return _json_rows(request) or _lines(request) or _numbers(request, language)


def _json_rows(request: str) -> Pasted | None:
    start, end = request.find("["), request.rfind("]") + 1
    if start < 0 or not request[start + 1 : end].lstrip().startswith("{"):
        return None
    try:
        json.loads(request[start:end])
    except (ValueError, RecursionError):
        return None
    return Pasted(request[start:end], _around(request[:start], request[end:]))


def _lines(request: str) -> Pasted | None:
    """The longest run of lines that have the same number of one separator."""
    lines = request.splitlines()
    if len(lines) < _FEWEST_LINES:
        return None
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines]
    runs = []
    for separator in _SEPARATORS:
        for count, run in groupby(
            range(len(lines)), key=[line.count(separator) for line in unquoted].__getitem__
        ):
            places = list(run)
            if count and len(places) >= _FEWEST_LINES:
                runs.append((places[0], places[-1] + 1, separator))
    if not runs:
        return None
    start, end, separator = max(runs, key=lambda run: run[1] - run[0])
    rows, before = lines[start:end], lines[:start]
    if not any(character.isdigit() for row in rows for character in row) and separator in ",，":
        return None
    if lead := re.match(r"(.*[^\d\s][:：])(.*)", rows[0]):  # "Analyze this: name,score"
        before.append(lead[1])
        rows = [lead[2].strip(), *rows[1:]] if separator in lead[2] else rows[1:]
    if separator == "|":
        rows = [row.strip().strip("|") for row in rows if row.strip("|-: ")]
    text = "\n".join(rows).replace("，", ",") if separator == "，" else "\n".join(rows)
    return Pasted(text, _around(" ".join(before), " ".join(lines[end:])))


def _numbers(request: str, language: Language) -> Pasted | None:
    found = max(_LIST.finditer(request), key=lambda match: len(match.group()), default=None)
    if found is None:
        return None
    listed = found.group()
    # Commas group thousands only where something else parts the numbers.
    grouped = re.search(r"[\s，、;；]", listed) or _GROUPED_NUMBER.fullmatch(listed)
    numbers = [n.replace(",", "") for n in re.findall(_GROUPED_NUMBER if grouped else _NUMBER, listed)]
    if len(numbers) < _FEWEST_LINES:
        return None
    before, after = request[: found.start()], request[found.end() :]
    column = say("tasks.pasted_column", language)
    set_apart = before.rstrip(" ").endswith((":", "：", "[", "\n")) or not before.strip()
    return Pasted("\n".join([column, *numbers]), _around(before, after), set_apart)


def _around(before: str, after: str) -> str:
    parts = (part.strip(" \t\r\n:：,，.。[]()（）") for part in (before, after))
    return (", " if before.rstrip().endswith((":", "：")) else " ").join(filter(None, parts))
