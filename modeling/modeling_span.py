from .configuration_span import SpanReaderConfig
from .modeling_base import ReaderModel
from .processing_span import SpanReaderProcessor


class SpanReader(ReaderModel):
    config_class = SpanReaderConfig
    processor_class = SpanReaderProcessor
