"""What the processors that read a question beside each sentence share."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from .base import Question, ReaderProcessor
from .fields import Batch
from .sentences import Sentence
from .windows import Window, pack


@dataclass(frozen=True)
class EncodedSentences:
    question: str
    sentences: list[Sentence]
    # A sentence has one window, or more if it is too long for one.
    sentence_windows: list[list[Window]]
    exact_answer: Sequence[Sequence[str]] = ()

    @property
    def windows(self) -> list[Window]:
        return [window for windows in self.sentence_windows for window in windows]


class SentenceProcessor(ReaderProcessor[Question, EncodedSentences]):
    def pair(self, question: str, sentences: Sequence[Sentence], question_first: bool = True) -> list[list[Window]]:
        asked, *texts = self.windower.tokenize([question, *(sentence.text for sentence in sentences)])
        return [self.windower.split(asked.ids, tokens.ids, question_first) for tokens in texts]

    def collate(self, encoded: Sequence[EncodedSentences]) -> Batch:
        counts = [len(windows) for question in encoded for windows in question.sentence_windows]
        windows = [window for question in encoded for window in question.windows]
        return pack(windows) | {"window_counts": torch.tensor(counts)}
