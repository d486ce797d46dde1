"""Settings of the sentence ranker."""

from .configuration_base import ReaderConfig


class SentenceRankerConfig(ReaderConfig):
    model_type = "sentence-ranker"
    task = "ideal-answer"

    head_size: int = 64
    # Past this many sentences, those that share most words with the question are read.
    max_sentences: int = 40
    # The reference length, in words, that selection assumes. A larger one gives longer answers.
    expected_words: int = 12
    # BioASQ's limit.
    max_words: int = 200
