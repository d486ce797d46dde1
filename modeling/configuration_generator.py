"""Settings of the answer generator."""

from .configuration_base import ReaderConfig


class AnswerGeneratorConfig(ReaderConfig):
    model_type = "answer-generator"
    task = "ideal-answer"

    # One candidate is written for each passage, or each window of a long one. Past this many, those that share most
    # words with the question are read.
    max_candidates: int = 20
    max_answer_tokens: int = 128
    beams: int = 1
