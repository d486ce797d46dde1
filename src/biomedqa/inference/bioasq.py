"""From an official BioASQ file to a submission, and from a submission to its scores."""

import hashlib
import json
import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from tqdm import tqdm

from ..data.abstracts import with_abstracts
from ..data.bioasq import BioASQQuestion, Paths, Snippet, files_under, parse_question, question_type, read_json_sources
from ..data.files import PathLike, open_text, suffix
from ..data.library import export_files
from ..data.outputs import write_output
from ..data.squad import items_of, read_questions
from ..language_models.reader import report_losses
from ..metrics.bioasq import join_submissions, score_bioasq
from ..pipelines.pipeline_base import Answer
from ..registry import TASK_OF_TYPE
from ..runtime.resumable import Record, write_run
from ..runtime.sharding import answer_sharded, is_main_process
from . import submission
from .bioasq_models import BioASQModels

logger = logging.getLogger(__name__)

_CHUNK = 50  # questions between saves; a kill costs at most this many
# A JSON object whose first key that holds more than a plain value is BioASQ's "questions" or SQuAD's "data".
_OPENING = re.compile(r'\s*\{(?:\s*"[^"]*"\s*:\s*(?:"(?:[^"\\]|\\.)*"|[\w.+-]+)\s*,)*\s*"(?:questions|data)"\s*:\s*\[')


@dataclass(frozen=True)
class Unreadable:
    """An item that is no valid question, with whatever id and type it shows."""

    id: object
    type: str | None
    reason: str


class Search(Protocol):
    """Finds a bare question's snippets, for Phase A+."""

    def __call__(self, question: BioASQQuestion) -> list[submission.SnippetEntry]: ...

    def fingerprint(self) -> dict[str, object]: ...


def is_bioasq(path: PathLike) -> bool:
    """Whether this is a BioASQ or SQuAD file, or a zip or folder of them. Only the start of a file is read."""
    if os.path.isdir(path):
        return any(map(is_bioasq, files_under(Path(path))))
    if suffix(path) in (".zip", ".parquet"):
        return suffix(path) == ".zip"
    with open_text(path) as file:
        return bool(_OPENING.match(file.read(8192)))


def predict_bioasq(
    input_path: Paths,
    output_path: PathLike,
    models: Sequence[str] = (),
    abstracts: Sequence[PathLike] = (),
    search: Search | None = None,
    **options: Any,
) -> int:
    """Write a submission, and return how many questions failed. Each of `models` replaces the starter of its task.

    Every question with an id gets an entry; placeholders are reported. A question without snippets is no failure,
    but a file without any is an error, unless `search` finds them.
    `abstracts` are exports for full-abstract mode, and `options` go to the pipelines: `device`, `precision`, and for
    an answer generator `recogniser` and `languagetool`.
    """
    given = [input_path] if isinstance(input_path, str | os.PathLike) else list(input_path)
    questions = list(_read_leniently(given))
    if not search or not questions:
        _check_snippets(questions)
    if abstracts:
        whole = iter(with_abstracts([one for one in questions if isinstance(one, BioASQQuestion)], abstracts))
        questions = [next(whole) if isinstance(one, BioASQQuestion) else one for one in questions]
    readers = BioASQModels(models, **options)
    digest = hashlib.sha256(json.dumps([asdict(question) for question in questions]).encode()).hexdigest()
    fingerprint = {"questions": digest, "models": readers.fingerprint(), **options, "device": None}
    fingerprint["search"] = search and search.fingerprint()
    inputs = [*(file for path in given for file in files_under(Path(path))), *export_files(abstracts)]
    outcomes = write_run(
        [output_path], lambda done: _answer(questions[done:], readers, search), _write, _outcome, fingerprint, inputs
    )
    _report(outcomes)
    return outcomes["failed"]


def evaluate_bioasq(
    gold_paths: Paths,
    predictions: Sequence[PathLike] | None = None,
    models: Sequence[str] = (),
    abstracts: Sequence[PathLike] = (),
    **options: Any,
) -> dict[str, Any]:
    """Score submissions, or else the models' own answers: `{"mean": {...}, "batches": {...}, "missing": [...]}`."""
    if predictions and (models or abstracts):
        raise ValueError("Give predictions to score, or models and abstracts to answer with, but not both.")
    gold = read_questions(gold_paths)
    if predictions:
        return official_scores(gold, join_submissions(dict(read_json_sources(predictions))))
    return official_scores(gold, answer_gold(gold, models, abstracts, **options))


def official_scores(gold: Sequence[BioASQQuestion], entries: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    scores = score_bioasq(gold, entries)
    return {"mean": scores.mean, "batches": scores.batches, "missing": list(scores.missing)}


def answer_gold(
    gold: Sequence[BioASQQuestion], models: Sequence[str], abstracts: Sequence[PathLike] = (), **options: Any
) -> list[dict[str, Any]]:
    """The models' submission for questions whose gold answers they are not shown."""
    if not any(question.exact_answer or question.ideal_answers for question in gold):
        score_bioasq(gold, [])  # says what is wrong before any model loads
    _check_snippets(gold)
    questions = with_abstracts(gold, abstracts) if abstracts else gold
    hidden = [replace(question, exact_answer=None, ideal_answers=()) for question in questions]
    # Where the gold has no ideal answer, as in SQuAD, none is made.
    wants_ideal = any(question.ideal_answers for question in gold)
    records = list(_answer(hidden, BioASQModels(models, **options), wants_ideal=wants_ideal))
    _report(Counter(map(_outcome, records)))
    return _entries(records)


def _read_leniently(paths: Paths) -> Iterator[BioASQQuestion | Unreadable]:
    for source, content in read_json_sources(paths):
        for index, item in enumerate(items_of(content, source)):
            fields = item if isinstance(item, dict) else {}
            # Gold answers play no part here, so a faulty one must not cost the question.
            asked = {key: value for key, value in fields.items() if key not in ("exact_answer", "ideal_answer")}
            try:
                yield parse_question(asked or item, source, index)
            except ValueError as error:
                yield Unreadable(fields.get("id"), question_type(fields.get("type")), str(error))


def _answer(
    questions: Sequence[BioASQQuestion | Unreadable],
    readers: BioASQModels,
    search: Search | None = None,
    wants_ideal: bool = True,
) -> Iterator[Record]:
    """A record for each question: its `entry`, and a `note` and whether it `failed` if that holds a placeholder."""
    with tqdm(
        total=len(questions), unit="question", disable=None if is_main_process() else True, leave=False
    ) as progress:
        chunk = 1 if readers.has_language_model else _CHUNK
        for start in range(0, len(questions), chunk):
            pairs = [_started(question, search) for question in questions[start : start + chunk]]
            readable = [(one, record) for one, record in pairs if isinstance(one, BioASQQuestion) and one.snippets]
            for kind in ("factoid", "list", "yesno"):
                # BioASQ has no "not found", so a list keeps its best answer even below the threshold.
                options = {"min_answers": 1} if kind == "list" else {}
                asked = [(question, record) for question, record in readable if question.type == kind]
                for record, result in _run(readers, TASK_OF_TYPE[kind], asked, **options):
                    record["entry"]["exact_answer"] = submission.exact_answer(kind, result)
            for record, result in _run(readers, "ideal-answer", readable if wants_ideal else []):
                record["entry"]["ideal_answer"] = submission.ideal_answer(result)
            yield from (record for _, record in pairs)
            progress.update(len(pairs))
    report_losses(readers.loaded.values())


def _started(
    question: BioASQQuestion | Unreadable, search: Search | None
) -> tuple[BioASQQuestion | Unreadable, Record]:
    """The question, with found snippets if it had none, and its record before any answer."""
    record: Record = {"entry": submission.placeholder(question.id, question.type)}
    if isinstance(question, Unreadable):
        return question, record | {"note": question.reason, "failed": True}
    if search and not question.snippets:
        record["entry"] |= {"type": question.type, "body": question.body, "documents": [], "snippets": []}
        try:
            found = search(question)
        except ValueError as error:
            return question, record | {"note": f"Question {question.id}: {error}", "failed": True}
        record["entry"] |= {"documents": list(dict.fromkeys(one["document"] for one in found)), "snippets": found}
        question = replace(question, snippets=tuple(Snippet(one["text"], one["document"]) for one in found))
    return question, record if question.snippets else record | {"note": f"Question {question.id} has no snippets."}


def _run(
    readers: BioASQModels, task: str, asked: Sequence[tuple[BioASQQuestion, Record]], **options: Any
) -> Iterator[tuple[Record, Answer]]:
    """Each record with its pipeline's result. A question that the pipeline refuses is marked as failed."""
    if not asked:
        return
    items: list[dict[str, Any]] = [{"question": question.body, "context": question.passages} for question, _ in asked]
    if task == "ideal-answer":
        for item, (question, record) in zip(items, asked, strict=True):
            exact = None if record.get("failed") else record["entry"].get("exact_answer")
            # A factoid's lower ranks are rivals of its answer, not parts of it.
            item["exact_answer"] = (exact[:1] if question.type == "factoid" else exact) if exact else None
    results = answer_sharded(readers.pipeline(task), items, keep_going=True, **options)
    for (question, record), result in zip(asked, results, strict=True):
        if isinstance(result, ValueError):
            record.update(note=f"Question {question.id}: {result}", failed=True)
        elif task == "yesno-qa" and result["answer"] == "maybe" and "scores" not in result:
            record.update(note=f"Question {question.id} got no yes or no with a quotation.", failed=True)
        else:
            yield record, result


def _check_snippets(questions: Sequence[BioASQQuestion | Unreadable]) -> None:
    """A file with no snippets at all would give nothing but placeholders."""
    if not questions:
        raise ValueError("The input holds no questions.")
    readable = [question for question in questions if isinstance(question, BioASQQuestion)]
    if bare := {one.source for one in readable} - {one.source for one in readable if one.snippets}:
        raise ValueError(
            f"{min(bare)} has no snippets, so nothing can be answered from it. "
            "Give the Phase B file, or papers to search with --exports."
        )


def _entries(records: Iterable[Record]) -> list[dict[str, Any]]:
    return [record["entry"] for record in records if record["entry"]["id"] not in (None, "")]


def _write(records: Iterable[Record], path: PathLike | None) -> None:
    with write_output(path) as file:
        json.dump({"questions": _entries(records)}, file, indent=1)
        file.write("\n")


def _outcome(record: Record) -> str:
    if "note" not in record:
        return "answered"
    logger.warning("%s %s", record["note"], "It gets a placeholder." if _entries([record]) else "It is left out.")
    return "failed" if record.get("failed") else "no snippets"


def _report(outcomes: Counter[str]) -> None:
    counts = outcomes["answered"], outcomes.total(), outcomes["no snippets"], outcomes["failed"]
    logger.info("Answered %d of %d questions; %d had no snippets and %d failed.", *counts)
