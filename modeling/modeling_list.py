from .configuration_list import ListReaderConfig
from .modeling_base import ReaderModel
from .processing_list import ListReaderProcessor


class ListReader(ReaderModel):
    config_class = ListReaderConfig
    processor_class = ListReaderProcessor
