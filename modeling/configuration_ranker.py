from .configuration_base import ReaderConfig


class SentenceRankerConfig(ReaderConfig):
    model_type = "sentence-ranker"
    task = "ideal-answer"
