"""The tables and files of one conversation. Graph state refers to them by id."""

import uuid
from dataclasses import dataclass, field

from data_agent.core.errors import DataAgentError
from data_agent.core.results import FileRef
from data_agent.tables.dataset import Dataset


@dataclass
class Workspace:
    sources: dict[str, Dataset] = field(default_factory=dict)  # as read, by name; the first is the default
    datasets: dict[str, Dataset] = field(default_factory=dict)  # made by steps, by id
    files: dict[str, bytes] = field(default_factory=dict)

    def source(self, name: str | None = None) -> Dataset:
        if not self.sources:
            raise DataAgentError("common.no_data")
        if name is None:
            return next(iter(self.sources.values()))
        if name not in self.sources:
            raise DataAgentError("common.no_table", name=name, choices=", ".join(self.sources))
        return self.sources[name]

    def keep(self, dataset: Dataset) -> str:
        self.datasets[dataset.id] = dataset
        return dataset.id

    def keep_file(self, name: str, media_type: str, content: bytes) -> FileRef:
        reference = FileRef(id=uuid.uuid4().hex, name=name, media_type=media_type)
        self.files[reference.id] = content
        return reference
