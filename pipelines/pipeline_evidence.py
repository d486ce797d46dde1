"""The evidence pipeline."""

from typing import ClassVar

from .pipeline_base import ReaderPipeline


class EvidencePipeline(ReaderPipeline):
    """Judges the sentences of papers against a question, and types the question.

    `pipe(question=..., context=[...])` gives `{"type", "evidence"}`. `evidence` has one entry a sentence, in order:
    its `passage`, `start` and `end`, the `score` that it answers the question and whether that makes it `relevant`,
    its `role` and the chance that it is a `finding`, and its `stance` with the probabilities of all `stances`.
    `sentences` names the ones to judge, and `titles` and `synonyms` tell more about the papers and the question.
    """

    task_name = "evidence"
    field_names: ClassVar[tuple[str, ...]] = ("question", "context", "titles", "sentences", "synonyms")
