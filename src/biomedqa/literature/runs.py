"""A whole run of `biomedqa ask`: many questions, with progress, and resuming after a kill."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from tqdm import tqdm

from ..data.files import PathLike
from ..hub.fingerprint import model_fingerprint
from ..runtime.resumable import Record, write_run
from .literature import PASSAGES, Literature
from .questions import Question
from .reports import write_report, writer_for
from .results import Result

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    literature: Literature
    questions: Sequence[Question]
    per_paper: bool = False
    threshold: float | None = None
    passages: int = PASSAGES

    def __post_init__(self) -> None:
        for question in self.questions:
            self.literature.check(question)

    @property
    def _results_a_question(self) -> int:
        return len(self.literature.papers) if self.per_paper else 1

    def _load_models(self, questions: Sequence[Question]) -> None:
        """All at the start, so that a model which can't be loaded stops a long run at once, and not part way."""
        roles = {question.type for question in questions}
        if questions and not self.per_paper:
            roles |= {"relevance", *("factoid" for question in questions if question.gets_short_answers)}
        for role in sorted(roles):
            self.literature.model(role)

    def _results(self, skip: int) -> Iterator[Result]:
        finished, start = divmod(skip, self._results_a_question)
        remaining = self.questions[finished:]
        if len(self.questions) > 1:
            self._load_models(remaining)
        if not self.per_paper:
            for question in remaining:
                yield self.literature.ask(question, threshold=self.threshold, passages=self.passages)
            return
        for question in remaining:
            yield from self.literature.ask_each(question, threshold=self.threshold, start=start)
            start = 0

    def results(self, skip: int = 0, progress: bool = True) -> Iterable[Result]:
        """The results after the first `skip`: one a question, or one a question and paper."""
        total = len(self.questions) * self._results_a_question
        unit = "paper" if self.per_paper else "question"
        hidden = None if progress and total > 1 else True  # None: shown on a terminal only
        return tqdm(self._results(skip), total=total, initial=skip, unit=unit, disable=hidden, leave=False)

    def _fingerprint(self) -> dict[str, Any]:
        papers = hashlib.sha256()
        for paper in self.literature.papers:
            papers.update(ascii(paper).encode())
        models = {role: _identity(model) for role, model in self.literature.given_models.items()}
        settings = [list(self.questions), self.per_paper, self.threshold, self.passages, version("biomedqa")]
        return {"papers": papers.hexdigest(), "models": models, "settings": settings}

    def write(self, outputs: Sequence[PathLike]) -> None:
        """Write each output. If the run is cut short, the same call goes on from where it stopped."""
        for path in outputs:
            writer_for(path)

        def produce(done: int) -> Iterator[Record]:
            return (result.to_dict() for result in self.results(done))

        def write(records: Iterable[Record], path: PathLike | None) -> None:
            write_report(map(Result.from_dict, records), str(path), self.literature.summary)

        def outcome(record: Record) -> str:
            return "found" if record["found"] else "not found"

        outcomes = write_run(outputs, produce, write, outcome, self._fingerprint())
        what = "paper and question pairs" if self.per_paper else "questions"
        written = ", ".join(map(str, outputs))
        logger.info("Found an answer for %d of %d %s. Wrote %s.", outcomes["found"], outcomes.total(), what, written)


def _identity(model: Any) -> Any:
    """What tells a checkpoint, or a loaded pipeline, from another."""
    return (
        getattr(getattr(model, "model", None), "name_or_path", repr(model))
        if callable(model)
        else model_fingerprint(model)
    )
