from .configuration_ranker import SentenceRankerConfig
from .modeling_base import ReaderModel
from .processing_ranker import SentenceRankerProcessor


class SentenceRanker(ReaderModel):
    config_class = SentenceRankerConfig
    processor_class = SentenceRankerProcessor
