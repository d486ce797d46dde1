"""The figures of BioASQ Task b, Phase B, by the official scorer's rules, quirks included."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from biomedqa.metrics.rouge import Score, mean, score_ideal

logger = logging.getLogger(__name__)

Synonyms = Sequence[Sequence[str]]
Submission = Mapping[str, Any] | Iterable[Mapping[str, Any]]


class Disagreement(ValueError):
    """Two submissions answer one question differently."""


class GoldQuestion(Protocol):
    """What scoring reads of a question. `read_bioasq` returns such records."""

    @property
    def id(self) -> str: ...
    @property
    def type(self) -> str: ...
    @property
    def exact_answer(self) -> Any: ...
    @property
    def ideal_answers(self) -> Sequence[str]: ...
    @property
    def source(self) -> str: ...


@dataclass(frozen=True)
class BioASQScores:
    """Figures for each batch (a gold file), their mean, and the ids that the submission left out."""

    mean: dict[str, float]
    batches: dict[str, dict[str, float]]
    missing: tuple[str, ...]


def reciprocal_rank(answers: Sequence[str], gold: Synonyms) -> float:
    """1 / the rank of the first right answer, or 0. Only letter case is ignored, and there is no cut at five."""
    accepted = {synonym.lower() for entry in gold for synonym in entry}
    return next((1 / rank for rank, answer in enumerate(answers, 1) if answer.lower() in accepted), 0.0)


def list_score(answers: Sequence[str], gold: Synonyms) -> Score:
    """Precision, recall and F1 of one list. A repeat, or a second synonym of one entry, is a false positive."""
    items = [answer.lower() for answer in answers]
    unused = [{synonym.lower() for synonym in entry} for entry in gold if entry]
    hits = 0
    for item in items:
        if entry := next((entry for entry in unused if item in entry), None):
            unused.remove(entry)
            hits += 1
    # The official scorer looks each unused entry up again among all items, and forgives those that it finds.
    misses = 0
    for entry in unused:
        if (found := next((item for item in items if item in entry), None)) is None:
            misses += 1
        else:
            items.remove(found)
    return Score.from_counts(hits, len(answers), hits + misses)


def yesno_label(answer: str) -> str | None:
    """The official reading: "yes" if the text contains it, else "no" if it contains that, as "unknown" does."""
    return next((label for label in ("yes", "no") if label in answer.lower()), None)


def score_factoid(predictions: Sequence[Sequence[str]], references: Sequence[Synonyms]) -> dict[str, float]:
    """Strict accuracy, lenient accuracy and MRR of ranked answers."""
    ranks = [reciprocal_rank(*pair) for pair in zip(predictions, references, strict=True)]
    return {
        "factoid_strict_accuracy": mean(rank == 1 for rank in ranks),
        "factoid_lenient_accuracy": mean(rank > 0 for rank in ranks),
        "factoid_mrr": mean(ranks),
    }


def score_list(predictions: Sequence[Sequence[str]], references: Sequence[Synonyms]) -> dict[str, float]:
    """Precision, recall and F1, each averaged over questions."""
    scores = [list_score(*pair) for pair in zip(predictions, references, strict=True)]
    return {f"list_{name}": mean(getattr(score, name) for score in scores) for name in Score._fields}


def score_yesno(predictions: Sequence[str], references: Sequence[str]) -> dict[str, float]:
    """Accuracy, each label's F1 and their mean. An answer that is neither counts as the opposite label.

    BioASQ has no "maybe". Where the gold has, as PubMedQA's does, it is a third label.
    """
    if "maybe" in references:
        return _score_three_labels([answer.strip().lower() for answer in predictions], references)
    pairs = [(yesno_label(answer), yesno_label(gold)) for answer, gold in zip(predictions, references, strict=True)]
    right = [gold for answer, gold in pairs if answer and answer == gold]
    wrong = len(pairs) - len(right)
    f1 = {label: 2 * right.count(label) / (2 * right.count(label) + wrong or 1) for label in ("yes", "no")}
    return {
        "yesno_accuracy": len(right) / (len(pairs) or 1),
        "yesno_macro_f1": mean(f1.values()),
        "yesno_f1_yes": f1["yes"],
        "yesno_f1_no": f1["no"],
    }


def _score_three_labels(predictions: Sequence[str], references: Sequence[str]) -> dict[str, float]:
    right = [gold for answer, gold in zip(predictions, references, strict=True) if answer == gold]
    f1 = {
        f"yesno_f1_{label}": 2 * right.count(label) / (predictions.count(label) + references.count(label) or 1)
        for label in ("yes", "no", "maybe")
    }
    return {"yesno_accuracy": len(right) / len(references), "yesno_macro_f1": mean(f1.values()), **f1}


_SCORERS: dict[str, Any] = {"yesno": score_yesno, "factoid": score_factoid, "list": score_list, "ideal": score_ideal}


def score_bioasq(gold: Iterable[GoldQuestion], submission: Submission) -> BioASQScores:
    """Score a submission (`{"questions": [...]}` or that list) for each gold file, and average over the files.

    A question that the submission leaves out is reported and scored as wrong. A batch with no question of some type
    has no figures for it, and stays out of that type's mean.
    """
    submitted = _by_id(submission)
    batches: dict[str, list[GoldQuestion]] = {}
    for question in gold:
        if question.exact_answer or question.ideal_answers:
            batches.setdefault(question.source, []).append(question)
    if not batches:
        raise ValueError("The gold data has no exact_answer or ideal_answer. Use a golden file, not a test set.")
    ids = [question.id for batch in batches.values() for question in batch]
    missing = tuple(id_ for id_ in ids if id_ not in submitted)
    if missing:
        named = ", ".join(missing[:10]) + (", ..." if len(missing) > 10 else "")
        logger.warning("%d of %d questions are missing and are scored as wrong: %s", len(missing), len(ids), named)

    scores = {source: _score_batch(batch, submitted) for source, batch in batches.items()}
    names = dict.fromkeys(name for batch in scores.values() for name in batch)
    means = {name: mean(batch[name] for batch in scores.values() if name in batch) for name in names}
    return BioASQScores(means, scores, missing)


def join_submissions(submissions: Mapping[str, Submission]) -> list[dict[str, Any]]:
    """Several submissions, by name, as one. They may share a question, but not give it different answers."""
    joined: dict[str, dict[str, Any]] = {}
    given_by: dict[tuple[str, str], str] = {}
    for name, submission in submissions.items():
        try:
            items = _by_id(submission)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        for id_, item in items.items():
            entry = joined.setdefault(id_, {"id": id_})
            for field in (field for field in ("exact_answer", "ideal_answer") if item.get(field) is not None):
                first = given_by.setdefault((id_, field), name)
                if entry.setdefault(field, item[field]) != item[field]:
                    raise Disagreement(
                        f"{first} and {name} give question {id_} a different {field}. To compare them, give each "
                        "system's files their own --predictions. Both must answer the same questions."
                    )
    return list(joined.values())


def _by_id(submission: Submission) -> dict[str, Mapping[str, Any]]:
    items = submission.get("questions") if isinstance(submission, Mapping) else submission
    if not isinstance(items, Iterable) or isinstance(items, str | Mapping):
        raise ValueError('A submission must look like {"questions": [{"id": ..., "exact_answer": ...}, ...]}.')
    by_id: dict[str, Mapping[str, Any]] = {}
    for number, item in enumerate(items, 1):
        if not isinstance(item, Mapping) or item.get("id") is None:
            raise ValueError(f"Question {number} of the submission has no id.")
        if by_id.setdefault(str(item["id"]), item) != item:
            logger.warning("Question %s is submitted twice. As in the official scorer, the first counts.", item["id"])
    return by_id


def _score_batch(batch: Sequence[GoldQuestion], submitted: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    pairs: dict[str, list[tuple[Any, Any]]] = {}
    for question in batch:
        item = submitted.get(question.id, {})
        if question.exact_answer and question.type in _SCORERS:
            pairs.setdefault(question.type, []).append((_exact_answer(item, question), question.exact_answer))
        if question.ideal_answers:
            ideal = _first_strings([item.get("ideal_answer")], question, "ideal_answer")
            pairs.setdefault("ideal", []).append(("".join(ideal), question.ideal_answers))
    scores: dict[str, float] = {}
    for kind, scorer in _SCORERS.items():
        if kind in pairs:
            scores |= scorer(*zip(*pairs[kind], strict=True))
    return scores


def _exact_answer(item: Mapping[str, Any], question: GoldQuestion) -> str | list[str]:
    answer = item.get("exact_answer")
    if question.type != "yesno":
        # A bare string, rather than a list, scores 0 officially too.
        return _first_strings(answer, question, "exact_answer") if isinstance(answer, list | tuple) else []
    if answer not in (None, []) and not isinstance(answer, str):
        raise ValueError(f'The submitted exact_answer of {question.id} is {answer!r}; expected "yes" or "no".')
    return answer or ""


def _first_strings(entries: Iterable[Any], question: GoldQuestion, field: str) -> list[str]:
    """Only an inner list's first string counts, and an empty inner list takes no rank."""
    strings = []
    for entry in entries:
        first = next(iter(entry), None) if isinstance(entry, list | tuple) else entry
        if not isinstance(first, str | int | float | None) or isinstance(first, float) and not math.isfinite(first):
            raise ValueError(f"The submitted {field} of {question.id} holds {first!r} where text is expected.")
        if first is not None:
            strings.append(str(first))
    return strings
