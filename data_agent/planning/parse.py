"""A question to its readings, and the decision: answer the best, or offer the best few."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from data_agent.core.chart import ChartStyle
from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Clarification
from data_agent.language import Language, Message, detect_language, join_words, say
from data_agent.language.text import list_choices
from data_agent.planning.follow_up.reference import resolved
from data_agent.planning.grammar.amounts import Amounts
from data_agent.planning.grammar.readings import Reading, chart_of, read
from data_agent.planning.grammar.table import facts_of
from data_agent.planning.lift import lift
from data_agent.planning.link import Span, link
from data_agent.planning.link.calendars import completions
from data_agent.planning.lower import lower
from data_agent.planning.rank import Ranker, ranker, unlike
from data_agent.planning.trying import Answers, answer_on, tried
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.spec import Query
from data_agent.tables.wording.describe import sentence
from data_agent.tables.wording.render import render

MOST_CHOICES = 3
_MOST_RENDERED = 8


@dataclass(frozen=True)
class Question:
    query: Query
    chart: ChartStyle = field(default_factory=ChartStyle)
    wants_chart: bool = False
    follow_up: bool = False
    terms: Mapping[str, str] = field(default_factory=dict)  # words that choosing this reading explains


@dataclass(frozen=True)
class Parse:
    request: str
    dataset: Dataset
    language: Language
    readings: Sequence[Reading]  # the likeliest first
    model: Ranker

    @cached_property
    def sentences(self) -> dict[str, Question]:
        """The best readings, by the sentence that says each."""
        return self._by_sentence(self.readings[:_MOST_RENDERED])

    def _by_sentence(self, readings: Sequence[Reading]) -> dict[str, Question]:
        found: dict[str, Question] = {}
        for reading in readings:
            question = question_of(reading)
            try:
                found.setdefault(self.sentence(question), question)
            except DataAgentError:
                continue
        return found

    def sentence(self, question: Question) -> str:
        text = sentence(render(self.dataset, question.query, self.language), self.dataset)
        kind = question.chart.kind
        return (
            say(
                "questions.as_chart", self.language, text=text, kind=say(f"charts.kind_{kind}", self.language)
            )
            if kind
            else text
        )

    def decided(self) -> Question | None:
        if self.model.confidence(self.readings) >= self.model.threshold:
            return question_of(self.readings[0])
        spelt = self.spelt_out(self.request)
        return None if spelt is None or spelt.terms else spelt  # a guess may only echo the request

    def spelt_out(self, text: str) -> Question | None:
        """The reading that this is the very sentence of, as a choice is."""
        return next(
            (found for said, found in self.sentences.items() if said.casefold() == text.strip().casefold()),
            None,
        )

    def clarification(self) -> Clarification:
        doubts = [word for word, _ in self.readings[0].evidence.doubts] if self.readings else []
        if whole := completions(self.request, doubts, self.language):
            return Clarification(reason=self._reason(True), choices=whole, language=self.language)
        different = [self.readings[at] for at in unlike(self.readings[:_MOST_RENDERED])]
        choices = list(self._by_sentence(different))[:MOST_CHOICES]
        draft = (
            self.sentences[choices[0]].query.model_dump(mode="json", exclude_defaults=True)
            if choices
            else None
        )
        return Clarification(
            reason=self._reason(bool(choices)), choices=choices, language=self.language, draft=draft
        )

    def _reason(self, has_choices: bool) -> str:
        doubts = [word for word, _ in self.readings[0].evidence.doubts] if self.readings else []
        facts = facts_of(self.dataset).facts
        if empty := [w.column for w in doubts if w.kind == "column" and not facts[w.column].present]:
            reason = say("reading.empty_amount", self.language, column=empty[0])
            return " ".join([reason, *(doubt.render(self.language) for doubt in self.dataset.source.doubts)])
        words = link(self.request, self.dataset).words
        named = {word.column for word in words if word.kind == "column"}
        is_timed = any(word.is_a("unit", "period", "time", "every", "part", "growth") for word in words)
        if unsettled := [
            doubt.render(self.language)
            for doubt in self.dataset.source.doubts
            if (name := doubt.values.get("column")) in facts
            and self.dataset.column(name).type == "text"
            and (name in named or (is_timed and doubt.key == "reading.doubt_date"))
        ]:
            return " ".join(unsettled)
        if text := self._text_to_add_up(doubts):
            return say("query.not_a_number", self.language, column=text)
        lacking = [word for word in doubts if word.is_a("unknown", "quoted")]
        key = "nothing" if not has_choices else "unknown" if lacking else "unplaced" if doubts else "unsure"
        return explain(key, lacking or doubts, self.dataset, self.language)

    def _text_to_add_up(self, doubts: Sequence[Span]) -> str | None:
        if not any(word.is_a("function.sum", "function.mean", "function.median") for word in doubts):
            return None
        named = (word.column for word in link(self.request, self.dataset).words if word.kind == "column")
        columns = [self.dataset.column(name) for name in named]
        return columns[0].name if columns and not any(column.is_numeric for column in columns) else None


def explain(key: str, words: Sequence[Span], dataset: Dataset, language: Language) -> str:
    if why := next((word.value for word in words if isinstance(word.value, Message)), None):
        return why.render(language)
    quoted = dict.fromkeys(say("questions.quoted", language, text=word.text) for word in words[:4])
    values = {
        "words": join_words(quoted, language),
        "table": dataset.name,
        "columns": list_choices(dataset.names),
    }
    return say(f"questions.{key}", language, **values)


def question_of(reading: Reading) -> Question:
    selection = reading.selection
    terms = {word.text: meaning for word, meaning in reading.evidence.doubts if meaning}
    return Question(lower(selection), selection.chart, selection.draws, reading.follows, terms)


def parse(
    request: str,
    dataset: Dataset,
    previous: Question | None = None,
    terms: Mapping[str, str] | None = None,
    language: Language | None = None,
    model: Ranker | None = None,
    answers: Answers | None = None,
) -> Parse:
    recalled = Amounts(facts_of(dataset), "en").recalled
    earlier = lift(previous.query, previous.chart, recalled) if previous else None
    lattice = link(request, dataset, terms, year_start=earlier.year_start if earlier else 1)
    if earlier:
        lattice, earlier = resolved(lattice, earlier, facts_of(dataset))
    model = model or ranker()
    names = [word.text for word in lattice.words if word.is_a("column", "value")]
    language = language or detect_language(request[:2000], names)
    chart = chart_of(lattice, facts_of(dataset), language, model.weights)
    readings = tried(read(chart, earlier), answers or partial(answer_on, dataset))
    return Parse(request, dataset, language, readings, model)


def parse_question(
    request: str,
    dataset: Dataset,
    previous: Question | None = None,
    terms: Mapping[str, str] | None = None,
    language: Language | None = None,
    unanswered: str = "",
) -> Question | Clarification:
    """What follows an `unanswered` request is about that one, and so is no surer than it was."""
    if unanswered and (waiting := parse(unanswered, dataset, previous, terms).readings):
        parsed = parse(request, dataset, question_of(waiting[0]), terms, language)
        if any(reading.follows for reading in parsed.readings[:MOST_CHOICES]):
            return parsed.clarification()
    parsed = parse(request, dataset, None if unanswered else previous, terms, language)
    return parsed.decided() or parsed.clarification()
