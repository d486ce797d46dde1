from .configuration_scibert_max import SciBertMaxConfig
from .modeling_base import ReaderModel
from .processing_scibert_max import SciBertMaxProcessor


class SciBertMaxReader(ReaderModel):
    config_class = SciBertMaxConfig
    processor_class = SciBertMaxProcessor
