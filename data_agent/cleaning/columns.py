"""Changes to whole columns: converting, adding, removing and renaming them."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import narwhals as nw
import pandas as pd
import pyarrow as pa

from data_agent.cleaning.ledger import Ledger
from data_agent.cleaning.options import Convert
from data_agent.core.errors import DataAgentError
from data_agent.reading.options import ReadOptions
from data_agent.reading.types.cells import Cells
from data_agent.reading.types.column_types import decide_columns
from data_agent.reading.types.values import convert as read_cells
from data_agent.tables.backends.frames import as_flags, as_integers
from data_agent.tables.backends.traits import can_replace_values, traits
from data_agent.tables.dataset import ROW, ColumnType, Dataset
from data_agent.tables.profile import count_labels
from data_agent.tables.query.spec import Formula
from data_agent.tables.query.subset import with_formulas
from data_agent.tables.roles import infer_columns

_TYPES: dict[ColumnType, Any] = {
    "integer": nw.Float64,
    "number": nw.Float64,
    "boolean": nw.Boolean,
    "datetime": nw.Datetime("us"),
}


def convert(ledger: Ledger, request: Convert) -> None:
    dataset = ledger.dataset
    column, kind = dataset.column(request.column), request.to
    name = column.name
    if column.type == kind:
        return
    if kind == "text":
        new, altered = _as_text(dataset, name), nw.col(name).is_null() & ~nw.col(name).is_null()
    else:
        numeric = kind in ("integer", "number") and column.type in ("integer", "number", "boolean")
        new = nw.col(name).cast(nw.Float64) if numeric else _parsed(dataset, name, kind)
        altered = new.is_null() & ~nw.col(name).is_null()
        if kind == "integer":
            # Halves round away from zero, as in a spreadsheet. The engines' own rounding differs.
            rounded = nw.when(new < 0).then((new - 0.5).ceil()).otherwise((new + 0.5).floor())
            new, altered = rounded, altered | ((rounded - new).abs() > 0)
    frame = dataset.frame.with_columns(new.alias(name))
    if kind == "integer":
        frame = as_integers(frame, name)
    if kind == "boolean":
        frame = as_flags(frame, name)
    ledger.note("convert", name, to=kind, before=column.type, after=kind)
    ledger.edit("convert_value", {name: altered}, frame, {})
    if column.role != "measure" or kind not in ("integer", "number"):
        inferred = {found.name: found for found in infer_columns(frame, dataset.rows)}
        kept = [inferred[name] if old.name == name else old for old in ledger.dataset.columns]
        ledger.move_to(frame, kept)


def _as_text(dataset: Dataset, name: str) -> nw.Expr:
    values = nw.col(name)
    if dataset.column(name).type == "number":
        whole = (values == values.floor()) & (values.abs() < 2**53)
        digits = nw.when(whole).then(values).otherwise(0).cast(nw.Int64).cast(nw.String)
        return nw.when(whole).then(digits).otherwise(values.cast(nw.String))
    if dataset.column(name).type == "datetime":
        return values.dt.to_string("%Y-%m-%d %H:%M:%S").str.replace(" 00:00:00", "", literal=True)
    return values.cast(nw.String)


def _parsed(dataset: Dataset, name: str, kind: ColumnType) -> nw.Expr:
    """Read the column's distinct texts as the file reader would, so that one format holds for all of them."""
    text = _as_text(dataset, name)
    texts = pd.Series(list(count_labels(dataset.frame.select(text=text), "text")), dtype="str")
    if len(texts) > (most := traits(dataset).most_values_in_a_query):
        raise DataAgentError("cleaning.too_many_to_convert", name=name, limit=f"{most:,}")
    if not can_replace_values(dataset):
        raise DataAgentError("engines.convert_on_loading", name=name, type=kind)
    cells = Cells(pa.array(texts.tolist(), pa.string()))
    options = ReadOptions(types={name: "number" if kind == "integer" else kind})
    with ThreadPoolExecutor(1) as pool:
        (reading,), _ = decide_columns([name], [cells], None, options, pool)
    values = read_cells(cells, reading)
    read = values.notna()
    if reading.type == "text" or not read.any():
        raise DataAgentError(
            f"cleaning.cannot_convert_to_{'number' if kind == 'integer' else kind}", name=name
        )
    mapping = dict(zip(texts[read].tolist(), values[read].tolist(), strict=True))
    return nw.when(text.is_in(list(mapping))).then(
        text.replace_strict(mapping, default=nw.lit(values[read].tolist()[0]), return_dtype=_TYPES[kind])
    )


def derive(ledger: Ledger, formula: Formula) -> None:
    _check_free(formula.name, ledger.dataset.names)
    extended = with_formulas(ledger.dataset, [formula])
    ledger.note("derive", formula.name, after=formula.expression)
    ledger.move_to(extended.frame, extended.columns)


def drop(ledger: Ledger, names: Sequence[str]) -> None:
    dataset = ledger.dataset
    dropped = [dataset.column(name).name for name in dict.fromkeys(names)]
    if not dropped:
        return
    kept = [column for column in dataset.columns if column.name not in dropped]
    if not kept:
        raise DataAgentError("cleaning.no_columns_left")
    for column in kept:
        if column.unit_column in dropped:
            raise DataAgentError("cleaning.unit_needed", name=column.unit_column, measure=column.name)
    for name in dropped:
        ledger.note("drop_column", name, before=name)
    ledger.move_to(dataset.frame.drop(dropped), kept)


def rename(ledger: Ledger, names: Mapping[str, str]) -> None:
    dataset = ledger.dataset
    names = {dataset.column(old).name: new for old, new in names.items() if old != new}
    if not names:
        return
    taken = [name for name in dataset.names if name not in names]
    for old, new in names.items():
        _check_free(new, taken)
        taken.append(new)
        ledger.note("rename", old, before=old, after=new)
    renamed = [
        column.model_copy(
            update={
                "name": names.get(column.name, column.name),
                "unit_column": names.get(column.unit_column or "", column.unit_column),
                "side_column": names.get(column.side_column or "", column.side_column),
            }
        )
        for column in dataset.columns
    ]
    ledger.move_to(dataset.frame.rename(names), renamed)


def _check_free(name: str, taken: Sequence[str]) -> None:
    if not name.strip():
        raise DataAgentError("cleaning.blank_name")
    # SQL engines take names that differ only in case for the same.
    if name.lower() in (other.lower() for other in (*taken, ROW)):
        raise DataAgentError("cleaning.name_taken", name=name)
