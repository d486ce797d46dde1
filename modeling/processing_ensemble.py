from .configuration_ensemble import WeightedEnsembleConfig
from .processing_base import ReaderProcessor


class WeightedEnsembleProcessor(ReaderProcessor):
    config_class = WeightedEnsembleConfig
