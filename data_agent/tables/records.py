"""What one row of a table is: an order, a customer, or just a row."""

from data_agent.language import Language, say
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import profile

RECORD_KINDS = ("order", "customer", "employee", "product")


def record_kind(dataset: Dataset) -> str:
    """What one row is, where an id that is unique to it says so."""

    def kind() -> str:
        whole = dataset.calendar or dataset
        ids = [c for c in whole.with_role("id") if c.meaning in RECORD_KINDS]
        unique = (c.meaning for c in ids if profile(whole)[c.name].distinct == whole.rows)
        return next(unique, None) or "row"

    return dataset.memo("record kind", kind)


def record_word(dataset: Dataset, form: str, language: Language) -> str:
    """`form` is "one" (order), "many" (orders) or "count" (order count)."""
    return say(f"metric.{record_kind(dataset)}_{form}", language)


def order_id_column(dataset: Dataset) -> str | None:
    return next((column.name for column in dataset.with_role("id") if column.meaning == "order"), None)


def customer_column(dataset: Dataset) -> str | None:
    """An id if there is one, since two customers may share a name."""
    columns = [c for c in dataset.columns if c.meaning == "customer" and c.role != "measure"]
    return (
        max(columns, key=lambda c: (c.role == "id", profile(dataset)[c.name].distinct)).name
        if columns
        else None
    )
