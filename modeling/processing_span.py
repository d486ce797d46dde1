from .configuration_span import SpanReaderConfig
from .processing_base import ReaderProcessor


class SpanReaderProcessor(ReaderProcessor):
    config_class = SpanReaderConfig
