from .configuration_aoa import AoAReaderConfig
from .modeling_base import ReaderModel
from .processing_aoa import AoAReaderProcessor


class AoAReaderForCloze(ReaderModel):
    config_class = AoAReaderConfig
    processor_class = AoAReaderProcessor
