"""The factoid-qa pipeline."""

from typing import ClassVar

from transformers import MODEL_MAPPING, AutoConfig, PreTrainedModel

from .pipeline_base import ReaderPipeline


class FactoidPipeline(ReaderPipeline):
    """Ranks short answers from one or more passages. Any SQuAD checkpoint can be the model.

    `pipe(question=..., context=[...], top_k=5)` gives `{"answer", "score", "answers"}`. Each of `answers` has `answer`,
    `score`, `synonyms` and `evidence`, a list of `{"passage", "start", "end", "score"}`.
    """

    task_name = "factoid-qa"
    field_names = ("question", "context", "weights")
    option_names: ClassVar[tuple[str, ...]] = ("top_k",)
    # The config of the reader that wraps a SQuAD checkpoint.
    squad_config: ClassVar[dict[str, str]] = {"model_type": "span-reader"}

    def check_model(self, model: PreTrainedModel) -> PreTrainedModel:
        names = [type(model).__name__, *(model.config.architectures or [])]
        if not getattr(model.config, "task", None) and any(name.endswith("ForQuestionAnswering") for name in names):
            config = AutoConfig.for_model(**self.squad_config)
            model = MODEL_MAPPING[type(config)].from_squad(model, **config.settings())
        return super().check_model(model)
