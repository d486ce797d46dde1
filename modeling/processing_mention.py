from .configuration_mention import MentionReaderConfig
from .processing_base import ReaderProcessor


class MentionReaderProcessor(ReaderProcessor):
    config_class = MentionReaderConfig
