from .configuration_generator import AnswerGeneratorConfig
from .modeling_base import ReaderModel
from .processing_generator import AnswerGeneratorProcessor


class AnswerGenerator(ReaderModel):
    config_class = AnswerGeneratorConfig
    processor_class = AnswerGeneratorProcessor
