from .configuration_base import ReaderConfig


class WeightedEnsembleConfig(ReaderConfig):
    model_type = "weighted-ensemble"
    task = "cloze-qa"
