from .configuration_list import ListReaderConfig
from .processing_base import ReaderProcessor


class ListReaderProcessor(ReaderProcessor):
    config_class = ListReaderConfig
