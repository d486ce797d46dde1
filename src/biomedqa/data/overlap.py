"""Keep training questions apart from the ones that a model is tuned or judged on."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from biomedqa.data.bioasq import BioASQQuestion

from ..modeling.text import words

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Overlap:
    """The ids of dropped training questions: those that recur in held-out data, and second copies of an id."""

    held_out: tuple[str, ...]
    repeated: tuple[str, ...]

    def __str__(self) -> str:
        named = ", ".join(self.held_out[:10]) + (", ..." if len(self.held_out) > 10 else "")
        return (
            f"Overlap: dropped {len(self.held_out)} training questions that recur in the dev or test data"
            f"{f' ({named})' if named else ''}, and {len(self.repeated)} that were given twice."
        )


def wording(body: str) -> str:
    """A question's words without case, spacing or punctuation, since editions repeat questions under new ids."""
    return " ".join(words(body))


def drop_overlap(
    train: Sequence[BioASQQuestion], held_out: Iterable[BioASQQuestion]
) -> tuple[list[BioASQQuestion], Overlap]:
    """Drop and report the training questions whose id or wording is also held out, and repeats of a question."""
    held_out = list(held_out)
    ids, wordings = {question.id for question in held_out}, {wording(question.body) for question in held_out}
    kept: dict[tuple[str, str], BioASQQuestion] = {}
    leaked, repeated = [], []
    for question in train:
        worded = wording(question.body)
        if question.id in ids or worded in wordings:
            leaked.append(question.id)
        elif (question.id, worded) in kept:
            repeated.append(question.id)
        else:
            kept[question.id, worded] = question
    overlap = Overlap(tuple(leaked), tuple(repeated))
    logger.log(logging.WARNING if leaked else logging.INFO, "%s", overlap)
    return list(kept.values()), overlap
