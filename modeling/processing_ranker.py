"""Questions to tensors, and sentence scores to an answer made of quotations."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from .configuration_ranker import SentenceRankerConfig
from .exact_answers import ExactAnswer, exact_answer_field
from .passage_sentences import Sentence, shortlist, split_passages, words
from .processing_sentences import EncodedSentences, SentenceProcessor
from .sentence_features import OVERLAPS, describe, word_pairs
from .validation import passages_field, text_field
from .windows import joined

_FEWEST_WORDS = 3


class SentenceRankerProcessor(SentenceProcessor):
    """An item has a `question`, a `context` (one passage or a list of them) and, if it is known, an `exact_answer`.

    To train, it also has `rouge`: a function from a sentence to its ROUGE-2 precision, recall and F1.
    """

    config_class = SentenceRankerConfig

    def read(self, item: Mapping[str, Any]) -> tuple[str, list[str], ExactAnswer]:
        return text_field(item, "question").strip(), passages_field(item), exact_answer_field(item)

    def encode(self, question: tuple[str, list[str], ExactAnswer]) -> EncodedSentences:
        body, passages, exact_answer = question
        distinct: dict[str, Sentence] = {}
        for sentence in split_passages(passages):
            distinct.setdefault(sentence.text, sentence)
        whole = [sentence for text, sentence in distinct.items() if len(words(text)) >= _FEWEST_WORDS]
        sentences = shortlist(body, whole or list(distinct.values()), self.config.max_sentences)
        return EncodedSentences(body, sentences, self.pair(body, sentences), exact_answer)

    def collate(self, encoded: Sequence[EncodedSentences]) -> dict[str, torch.Tensor]:
        described = [describe(one.question, one.sentences, one.exact_answer) for one in encoded]
        return super().collate(encoded) | {
            "sentence_counts": torch.tensor([len(one.sentences) for one in encoded]),
            "features": joined([features for features, _ in described]),
            "overlaps": joined([overlaps.reshape(-1, OVERLAPS) for _, overlaps in described]),
        }

    def labels(
        self, encoded: Sequence[EncodedSentences], items: Sequence[Mapping[str, Any]]
    ) -> dict[str, torch.Tensor]:
        pairs = zip(encoded, items, strict=True)
        scores = [item["rouge"](sentence.text) for one, item in pairs for sentence in one.sentences]
        return {"labels": torch.tensor([(precision, f1) for precision, _, f1 in scores])}

    def decode(self, encoded: Sequence[EncodedSentences], output: Any, **options: Any) -> list[dict[str, Any]]:
        scores = output.logits.detach().sigmoid()
        if self.config.relevance_margin is not None:
            # Sentences that agree with each other score well even when none of them is about the question.
            scores = scores.masked_fill(output.behind < -self.config.relevance_margin, -1)
        by_question = scores.split([len(one.sentences) for one in encoded])
        return [self.quote(one.sentences, own.tolist()) for one, own in zip(encoded, by_question, strict=True)]

    def quote(self, sentences: Sequence[Sentence], scores: Sequence[float]) -> dict[str, Any]:
        # Without a floor, a weak best sentence would be padded out with weaker ones.
        floor = self.config.min_share * max(scores)
        kept = [index for index, score in enumerate(scores) if score >= floor]
        sentences, scores = [sentences[index] for index in kept], [scores[index] for index in kept]
        chosen = select([one.text for one in sentences], scores, self.config.expected_words, self.config.max_words)
        # The best passage leads, and each passage's sentences keep their order.
        passages = [sentences[index].passage for index in chosen]
        chosen.sort(key=lambda index: (passages.index(sentences[index].passage), index))
        return {
            "answer": " ".join(sentences[index].text for index in chosen),
            "score": max(scores[index] for index in chosen),
            "generated": False,
            "evidence": [sentences[index].as_evidence(scores[index]) for index in chosen],
        }


def select(texts: Sequence[str], precisions: Sequence[float], expected_words: int, max_words: int) -> list[int]:
    """Add sentences for as long as the expected ROUGE-2 F1 rises. Word pairs already quoted earn nothing again."""
    pairs = [word_pairs(text) for text in texts]
    lengths = [len(text.split()) for text in texts]
    chosen: list[int] = []
    quoted: set[tuple[str, str]] = set()
    hits, size, room = 0.0, expected_words, max_words
    while fitting := [index for index in range(len(texts)) if index not in chosen and lengths[index] <= room]:
        gains = {index: precisions[index] * len(pairs[index] - quoted) for index in fitting}
        expected = {index: (hits + gains[index]) / max(1, size + len(pairs[index])) for index in fitting}
        best = max(fitting, key=expected.__getitem__)
        if chosen and expected[best] <= hits / max(1, size):
            break
        chosen.append(best)
        quoted |= pairs[best]
        hits, size, room = hits + gains[best], size + len(pairs[best]), room - lengths[best]
    return chosen or [lengths.index(min(lengths))]
