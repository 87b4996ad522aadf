import csv
import io
from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

from data_agent.core.errors import DataAgentError

labels = st.text("abcé京 ,;|\t\"'\n", max_size=8).map(lambda text: f"q{text}z")
records = st.lists(
    st.tuples(labels, st.dates(date(1990, 1, 1), date(2040, 1, 1)), st.integers(-(10**8), 10**8)),
    min_size=1,
    max_size=12,
)


@settings(max_examples=70, deadline=None, derandomize=True)
@given(
    records=records,
    copies=st.sampled_from([1, 1, 1, 120]),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    day_format=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]),
    marks=st.sampled_from([("", "."), (",", "."), (".", ","), ("", ","), (" ", ",")]),
    title=st.booleans(),
    total=st.booleans(),
)
def test_a_table_in_any_dialect_reads_back_the_same(
    read, cells, records, copies, separator, quoting, line_end, encoding, day_format, marks, title, total
):
    # The 25th settles the order of day and month.
    records = [("first", date(2024, 12, 25), 150), *records * copies]

    def amount(cents):
        return f"{cents / 100:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]})

    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([["Monthly report"], []] * title + [["label", "day", "amount"]])
    writer.writerows([label, day.strftime(day_format), amount(cents)] for label, day, cents in records)
    writer.writerows([["Total", "", amount(sum(cents for _, _, cents in records))]] * total)
    assert cells(read(text.getvalue().encode(encoding))) == {
        "label": [label for label, _, _ in records],
        "day": [str(day) for _, day, _ in records],
        "amount": [cents / 100 for _, _, cents in records],
    }


PIECES = [
    *",,,,;\t\n\n\n\r\" \\'$%(-.{[:\0",
    "1",
    "2.5",
    "0",
    "1,234",
    "1e999",
    "Total",
    "合计",
    "NA",
    "a",
    "date",
    "万",
    "٣",
]
PIECES += ["2024-01-31", "01/02/03", "10:30", "+01:00", "2024", "yes", "inf", "sep=", "time"]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=50).map("".join))
def test_any_text_gives_a_table_or_a_plain_error(read, text):
    try:
        dataset = read(text)
    except DataAgentError as error:
        assert error.render("zh")
    else:
        assert dataset.rows == len(dataset.to_pandas()) > 0
        assert all(message.render("zh") for message in dataset.source.assumptions + dataset.source.doubts)
