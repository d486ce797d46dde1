"""Settings of the factoid reader."""

from .configuration_base import ReaderConfig


class SpanReaderConfig(ReaderConfig):
    model_type = "span-reader"
    task = "factoid-qa"

    window_length: int = 384
    max_answer_tokens: int = 30
    # The re-ranker's weight for each feature, which training fits. Without it, answers rank by pooled probability.
    reranker: dict[str, float] | None = None
