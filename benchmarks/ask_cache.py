"""Model outputs kept on disk, so that a benchmark resumes and a refit need not read everything again."""

import json
from pathlib import Path
from typing import Any

from biomedqa.data.documents import Document
from biomedqa.data.files import file_hash, read_json
from biomedqa.literature import Literature
from biomedqa.literature.cross_encoder import UPDATE
from biomedqa.registry import TASK_OF_TYPE, TASKS
from biomedqa.runtime.resumable import Journal


def _starter(role: str) -> list[Any]:
    folder = TASKS[TASK_OF_TYPE[role]].starter
    settings = read_json(folder / "config.json")["reader"] | {"provenance": None}
    return [settings, *map(file_hash, sorted(folder.glob("*.safetensors")))]


class CachedLiterature(Literature):
    """With the default models. One that has changed gets a new cache."""

    def __init__(self, papers: list[Document], folder: Path) -> None:
        super().__init__(papers)
        self.folder = folder
        self.caches: dict[str, tuple[Journal, dict[str, Any]]] = {}

    def _cached(self, role: str, items: list[Any], compute: Any) -> list[Any]:
        if role not in self.caches:
            journal = Journal(
                self.folder / role, {"model": _starter(role) if role in TASK_OF_TYPE else file_hash(UPDATE)}
            )
            self.caches[role] = journal, dict(iter(journal))
        journal, known = self.caches[role]
        if new := [item for item in items if json.dumps(item) not in known]:
            for item, output in zip(new, compute(Literature.model(self, role), new), strict=True):
                known[json.dumps(item)] = output
                journal.append([json.dumps(item), output])
        return [known[json.dumps(item)] for item in items]

    def model(self, role: str) -> Any:
        def score(question: str, texts: list[str]) -> list[float]:
            pairs = [[question, text] for text in texts]
            return self._cached(role, pairs, lambda model, new: model(question, [text for _, text in new]))

        def read(items: list[dict[str, Any]], **options: Any) -> list[Any]:
            return self._cached(role, items, lambda pipe, new: pipe(new, **options))

        return score if role == "relevance" else super().model(role) if role == "cloze" else read
