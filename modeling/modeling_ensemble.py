from .configuration_ensemble import WeightedEnsembleConfig
from .modeling_base import ReaderModel
from .processing_ensemble import WeightedEnsembleProcessor


class WeightedEnsemble(ReaderModel):
    config_class = WeightedEnsembleConfig
    processor_class = WeightedEnsembleProcessor
