"""A whole run of `biomedqa ask`: many questions, with progress, and resuming after a kill."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from tqdm import tqdm

from ..data.files import PathLike
from ..runtime.resumable import Record, write_run
from .answering import roles
from .literature import Literature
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
    passages: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "questions", list(self.questions if self.per_paper else map(self.literature.check, self.questions))
        )

    @property
    def _results_a_question(self) -> int:
        return len(self.literature.corpus.places) if self.per_paper else 1

    def _load_models(self, questions: Sequence[Question]) -> None:
        """All at the start, so that a model which can't be loaded stops a long run at once, and not part way."""
        models = self.literature.models
        for role in sorted({role for question in questions for role in roles(models, question)}):
            models[role]

    def _results(self, skip: int) -> Iterator[Result]:
        finished, start = divmod(skip, self._results_a_question)
        remaining = self.questions[finished:]
        if not self.per_paper:
            self._load_models(remaining if len(self.questions) > 1 else [])
            for question in remaining:
                yield self.literature.ask(question, threshold=self.threshold, passages=self.passages)
            return
        plans = [
            self.literature.plan(question, self.threshold, self.literature.models.prefers_fields)
            for question in remaining
        ]
        self._load_models([plan.question for plan in plans if plan.query])
        for plan in plans:
            yield from (result for [result] in self.literature.read_each([plan], start))
            start = 0

    def results(self, skip: int = 0, progress: bool = True) -> Iterable[Result]:
        """The results after the first `skip`: one a question, or one a question and paper."""
        total = len(self.questions) * self._results_a_question
        unit = "paper" if self.per_paper else "question"
        hidden = None if progress and total > 1 else True  # None: shown on a terminal only
        return tqdm(self._results(skip), total=total, initial=skip, unit=unit, disable=hidden, leave=False)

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

        settings = [list(self.questions), self.per_paper, self.threshold, self.passages, version("biomedqa")]
        fingerprint = self.literature.fingerprint() | {"settings": settings}
        outcomes = write_run(outputs, produce, write, outcome, fingerprint, self.literature.name_files)
        what = "paper and question pairs" if self.per_paper else "questions"
        written = ", ".join(map(str, outputs))
        logger.info("Found an answer for %d of %d %s. Wrote %s.", outcomes["found"], outcomes.total(), what, written)
