"""Learn a user's own term: "margin means profit / revenue"."""

import re
from collections.abc import Mapping

from data_agent.core.plan import Clarification
from data_agent.language import detect_language
from data_agent.planning.linking import link
from data_agent.planning.linking.lexicon import section
from data_agent.planning.linking.linker import MOST_CHARACTERS
from data_agent.planning.linking.text import phrase_key
from data_agent.planning.questions.clarify import clarify
from data_agent.planning.questions.reading import read
from data_agent.tables.dataset import Dataset

_QUOTES = "'\"“”‘’「」 "


def read_definition(
    request: str, dataset: Dataset, terms: Mapping[str, str] | None = None
) -> tuple[str, str] | Clarification | None:
    """The term and its meaning, if the request teaches one. A meaning must be understood in full."""
    text = request.strip().rstrip(".。!！")
    if len(text) > MOST_CHARACTERS or text.endswith(("?", "？")):
        return None
    patterns = [pattern for name, listed in section("prose") if name == "definitions" for pattern in listed]
    found = next(filter(None, (re.match(pattern, text, re.IGNORECASE) for pattern in patterns)), None)
    if not found:
        return None
    term, meaning = found["term"].strip(_QUOTES), found["meaning"].strip()
    if not phrase_key(term) or any(span.is_a("ask", "number") for span in link(term, dataset)):
        return None
    spans = link(meaning, dataset, terms)
    if any(span.kind == "ask" for span in spans):
        return None
    reading = read(spans, dataset)
    reading.take("rank", "having", "share", "order")
    if reading.leftover or not reading.find(
        "column", "filter", "measure", "period", "table", "rank", "having"
    ):
        question = clarify(meaning, reading.leftover, dataset, detect_language(request, dataset.names))
        return question.model_copy(update={"choices": question.choices[-2:]})
    return term, meaning
