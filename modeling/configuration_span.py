from .configuration_base import ReaderConfig


class SpanReaderConfig(ReaderConfig):
    model_type = "span-reader"
    task = "factoid-qa"
