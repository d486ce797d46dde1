from .configuration_yesno import YesNoConfig
from .modeling_base import ReaderModel
from .processing_yesno import YesNoProcessor


class YesNoClassifier(ReaderModel):
    config_class = YesNoConfig
    processor_class = YesNoProcessor
