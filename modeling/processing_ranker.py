from .configuration_ranker import SentenceRankerConfig
from .processing_base import ReaderProcessor


class SentenceRankerProcessor(ReaderProcessor):
    config_class = SentenceRankerConfig
