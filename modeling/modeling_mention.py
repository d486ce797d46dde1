from .configuration_mention import MentionReaderConfig
from .modeling_base import ReaderModel
from .processing_mention import MentionReaderProcessor


class MentionReader(ReaderModel):
    config_class = MentionReaderConfig
    processor_class = MentionReaderProcessor
