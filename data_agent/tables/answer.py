"""A query's result as one or two plain sentences."""

from typing import Any

import pandas as pd

from data_agent.language import Language, say
from data_agent.language.formats import format_cell, format_number, format_share
from data_agent.tables.describe import describe_filters, describe_measure, describe_subject, sentence
from data_agent.tables.output import plain
from data_agent.tables.result import QueryResult

_SPELT_OUT = 6  # rows; the table shows the rest
_MAX_FIELDS = 14


def answer_for(result: QueryResult, language: Language) -> str:
    return sentence(_Wording(result, language).answer(), result.dataset)


class _Wording:
    def __init__(self, result: QueryResult, language: Language) -> None:
        self.result, self.query, self.language = result, result.query, language
        self.frame, self.titles = result.labelled(language), result.titles(language)
        self.keys = [group.label for group in self.query.groups if group.label in self.frame]
        self.values = [name for name in self.frame if name not in self.keys]
        self.subject = describe_subject(result.dataset, self.query, language)

    def say(self, key: str, **values: Any) -> str:
        return say(f"query.{key}", self.language, **values)

    def cell(self, at: int, name: str) -> str:
        return format_cell(plain(self.frame[name].iloc[at]), self.result.styles.get(name), self.language)[
            :120
        ]

    def fields(self, at: int, names: list[str]) -> str:
        if len(names) == 1:
            return self.cell(at, names[0])
        return self.say("comma").join(f"{self.titles[n]} {self.cell(at, n)}" for n in names[:_MAX_FIELDS])

    def row(self, at: int, names: list[str]) -> str:
        label = " / ".join(self.cell(at, name) for name in self.keys)
        if label and names:
            return self.say("labelled", label=label, value=self.fields(at, names))
        return label or self.fields(at, names)

    def answer(self) -> str:
        result, query = self.result, self.query
        if query.exists:
            found = bool(result.frame.iloc[0, 0])
            return self.say("answer_yes" if found else "answer_no", count=format_number(result.kept_rows))
        if self.frame.empty or not result.matched_rows:
            filters = describe_filters(result.dataset, [*query.filters, *query.having], self.language)
            return self.say("answer_none", filters=filters) if filters else self.say("answer_empty")
        if query.summarize:
            return self.summarized()
        if result.spans and not self.keys and len(self.values) == 4 * len(query.measures):
            return self.compared()
        if result.row_level:
            return self.rows()
        if not self.keys and len(self.frame) == 1:
            return self.single()
        return self.groups()

    def scoped(self, text: str) -> str:
        filters = describe_filters(self.result.dataset, self.query.filters, self.language)
        return self.say("where", subject=text, filters=filters) if filters else text

    def single(self) -> str:
        """Lead with what was derived last: the share, not the two sums that it comes from."""
        if len(self.values) == 1 and not self.query.formulas:
            return self.say("answer_value", subject=self.subject, value=self.cell(0, self.values[0]))
        derived = [formula.name for formula in self.query.formulas if formula.name in self.values]
        if derived:
            lead = self.say("answer_value", subject=self.scoped(derived[-1]), value=self.cell(0, derived[-1]))
            rest = [name for name in self.values if name != derived[-1]]
            parts = self.say("comma").join(f"{self.titles[name]} {self.cell(0, name)}" for name in rest)
            return lead + (self.say("answer_from", parts=parts) if rest else "")
        filters = describe_filters(self.result.dataset, self.query.filters, self.language)
        fields = self.fields(0, self.values)
        return (
            self.say("answer_where", filters=filters, value=fields)
            if filters
            else self.say("stop", text=fields)
        )

    def summarized(self) -> str:
        query = self.query
        groups = " / ".join(group.column for group in query.groups)
        if len(self.frame) == 1 and len(self.values) == 1 and query.summarize[0].column is None and groups:
            having = describe_filters(self.result.dataset, [*query.filters, *query.having], self.language)
            subject = self.say("groups_counted", groups=groups)
            subject = self.say("where", subject=subject, filters=having) if having else subject
        else:
            subject = self.scoped(self.say("comma").join(self.titles[name] for name in self.values))
            subject = self.say("across", subject=subject, groups=groups) if groups else subject
        rows = [self.row(at, self.values) for at in range(min(len(self.frame), _SPELT_OUT))]
        return self.say("answer_value", subject=subject, value=self.say("separator").join(rows))

    def compared(self) -> str:
        before, now = (span.describe(self.language) for span in self.result.spans or ())
        sentences = []
        for measure in self.query.measures:
            name = measure.label
            change, growth = (plain(self.frame[f"{name} ({part})"].iloc[0]) for part in ("change", "growth"))
            direction = "flat" if not change else "up" if change > 0 else "down"
            sentences.append(
                self.say(
                    f"answer_{direction if growth is not None else 'from_to'}",
                    subject=self.scoped(describe_measure(measure, self.language)),
                    growth=format_share(abs(growth or 0)),
                    old=self.cell(0, f"{name} (before)"),
                    new=self.cell(0, name),
                    before=before,
                    now=now,
                )
            )
        return self.say("space").join(sentence(text, self.result.dataset) for text in sentences)

    def rows(self) -> str:
        count, names = self.result.total_rows, list(self.frame)
        if count == 1 or (count <= _SPELT_OUT and len(names) == 1):
            listed = self.say("comma").join(self.fields(at, names) for at in range(len(self.frame)))
            return self.say("answer_value", subject=self.ranked(self.subject), value=listed)
        rows = self.say("row_count", count=format_number(count))
        return self.say("answer_value", subject=self.ranked(self.subject), value=rows)

    def ranked(self, subject: str) -> str:
        query = self.query
        if not (query.sort and (query.limit or query.limit_share)):
            return subject
        sort = query.sort[0]
        count = format_number(query.limit) if query.limit else format_share(query.limit_share)
        labels = {measure.label: describe_measure(measure, self.language) for measure in query.measures}
        column = self.titles.get(sort.column, labels.get(sort.column, sort.column))
        key = "top" if sort.descending else "bottom"
        rank = self.say(key, count=count, column=column)
        if query.per:
            rank = self.say("within", subject=rank, groups=" / ".join(query.per))
        return self.say("ranked", subject=subject, rank=rank)

    def groups(self) -> str:
        query, count = self.query, self.result.total_rows
        lead = self.lead_values()
        subject = self.ranked(self.subject)
        if self.result.spans:
            before, now = (span.describe(self.language) for span in self.result.spans)
            subject += self.say("comma") + self.say("against", now=now, before=before)
        numeric = bool(lead) and pd.api.types.is_numeric_dtype(self.frame[lead[0]])
        if count <= _SPELT_OUT or query.sort or query.limit or not numeric or query.per or count > len(self.frame):
            shown = min(count, _SPELT_OUT if count <= _SPELT_OUT else 3)
            listed = self.say("separator").join(self.row(at, lead) for at in range(shown))
            more = self.say("answer_more", count=format_number(count - shown)) if count > shown else ""
            return self.say("answer_value", subject=subject, value=listed + more)
        whole = self.result.frame[self.keys].notna().all(axis=1) & ~self.is_partial()
        values = self.frame[lead[0]].astype(float).where(whole).dropna()
        if values.empty:
            return self.say("answer_value", subject=subject, value=self.say("row_count", count=count))
        high, low = (self.row(int(at), lead) for at in (values.idxmax(), values.idxmin()))
        return self.say("answer_range", subject=subject, count=format_number(count), high=high, low=low)

    def is_partial(self) -> pd.Series:
        times = self.result.frame[self.keys].select_dtypes("datetime")
        return times.isin(self.result.partial).any(axis=1)

    def lead_values(self) -> list[str]:
        """The columns worth a sentence: growth for a comparison, else the first few."""
        growth = [name for name in self.values if self.result.spans and name.endswith(" (growth)")]
        return growth[:1] or self.values[:3]
