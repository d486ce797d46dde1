from .configuration_base import ReaderConfig


class AnswerGeneratorConfig(ReaderConfig):
    model_type = "answer-generator"
    task = "ideal-answer"
