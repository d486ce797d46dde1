from .configuration_generator import AnswerGeneratorConfig
from .processing_base import ReaderProcessor


class AnswerGeneratorProcessor(ReaderProcessor):
    config_class = AnswerGeneratorConfig
