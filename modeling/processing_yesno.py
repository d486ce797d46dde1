from .configuration_yesno import YesNoConfig
from .processing_base import ReaderProcessor


class YesNoProcessor(ReaderProcessor):
    config_class = YesNoConfig
