from .configuration_aoa import AoAReaderConfig
from .processing_base import ReaderProcessor


class AoAReaderProcessor(ReaderProcessor):
    config_class = AoAReaderConfig
