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
    # A sentence is quoted only if it has this share of the best one's score.
    min_share: float = 0.75
    # For an encoder that is a re-ranker: a sentence whose logit is this far behind the best is off the subject.
    relevance_margin: float | None = None
    # BioASQ's limit.
    max_words: int = 200
