"""Sources to Datasets."""

from pathlib import Path
from typing import Any

import pandas as pd

from data_agent.tables.dataset import Dataset, Source
from data_agent.tables.roles import make_dataset


def load_tables(sources: Any, **overrides: Any) -> list[Dataset]:
    if isinstance(sources, list):
        return [load(source) for source in sources]
    return [load(sources)]


def load(source: Any, **overrides: Any) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if isinstance(source, pd.DataFrame):
        return make_dataset(source, "data")
    from pyarrow import csv

    options = csv.ConvertOptions(auto_dict_encode=True, auto_dict_max_cardinality=5000, strings_can_be_null=True)
    frame = csv.read_csv(source, convert_options=options).to_pandas(date_as_object=False)
    return make_dataset(frame, Path(source).stem, Source(name=Path(source).name))
