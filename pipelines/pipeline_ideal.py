"""The ideal-answer pipeline."""

from typing import ClassVar

from .pipeline_base import ReaderPipeline


class IdealAnswerPipeline(ReaderPipeline):
    """Answers a question of any type in a few sentences.

    `pipe(question=..., context=[...], exact_answer=None)` gives `{"answer", "score", "generated", "evidence"}`.
    A sentence ranker quotes, and each of `evidence` is one quotation's `{"passage", "start", "end", "score"}`.
    An answer generator writes, and its `evidence` is the text that it read. It also takes `recogniser`, a
    token-classification model, and `languagetool`, the address of a LanguageTool server.
    """

    task_name = "ideal-answer"
    field_names: ClassVar[tuple[str, ...]] = ("question", "context", "exact_answer")
    option_names: ClassVar[tuple[str, ...]] = ("recogniser", "languagetool")

    def _sanitize_parameters(self, **options: object) -> tuple[dict[str, object], ...]:
        for name in self.option_names:
            if options.get(name) is not None and self.model.config.model_type != "answer-generator":
                raise ValueError(f"{name!r} is for a model that generates its answers, and this one quotes them.")
        return super()._sanitize_parameters(**options)
