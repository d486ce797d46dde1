from .configuration_scibert_max import SciBertMaxConfig
from .processing_base import ReaderProcessor


class SciBertMaxProcessor(ReaderProcessor):
    config_class = SciBertMaxConfig
