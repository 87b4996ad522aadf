"""What arithmetic in words means, in a question, a new column or a rule: which sign binds, and "less 15%"."""

from data_agent.planning.grammar.table import facts_of
from data_agent.planning.link import Span
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import profile

_STRENGTH = {"+": 1, "-": 1, "*": 2, "/": 2}


def needs_brackets(inner: str, outer: str, is_right: bool) -> bool:
    """For a side made with the `inner` sign. Equal signs go from the left: a / b * c is (a / b) * c."""
    if not inner:
        return False
    return _STRENGTH[inner] < _STRENGTH[outer] + (is_right and outer in "-/")


def is_fraction(dataset: Dataset, name: str | None) -> bool:
    """A discount or rate held as 0.15."""
    if name is None or name not in dataset.names or dataset.column(name).meaning not in ("discount", "rate"):
        return False
    return profile(dataset)[name].holds_fractions


def is_part(dataset: Dataset, operator: Span, name: str | None) -> bool:
    """In "price less discount", the discount is of the price. "Price - discount" is as written."""
    return operator.text.replace(" ", "").isalpha() and is_fraction(dataset, name)


def full_rate(dataset: Dataset, name: str | None) -> int | None:
    """What stands for 100% in a column of rates, to which "plus 5%" adds points. None for any other."""
    if is_fraction(dataset, name):
        return 1
    if name not in dataset.names or name is None or not facts_of(dataset).is_rate(name):
        return None
    return 1 if dataset.column(name).unit == "%" or profile(dataset)[name].max <= 1 else 100
