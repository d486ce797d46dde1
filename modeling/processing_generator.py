"""Question, exact answer and passage to tensors, and generated candidates to one checked answer."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from .configuration_generator import AnswerGeneratorConfig
from .entity_ranking import entity_f1, recognise
from .exact_answers import ExactAnswer, exact_answer_field, verdict_of
from .languagetool import LanguageTool
from .passage_sentences import Sentence, shortlist, split_passages, words
from .processing_base import ReaderProcessor
from .processing_sentences import EncodedSentences
from .sentences import sentence_spans
from .syntax_check import check_syntax, contradicts
from .validation import passages_field, text_field
from .windows import pack


class AnswerGeneratorProcessor(ReaderProcessor):
    """An item has a `question`, a `context` (one passage or a list of them) and, if it is known, an `exact_answer`.

    To train, it also has an `ideal_answer`.
    """

    config_class = AnswerGeneratorConfig

    def read(self, item: Mapping[str, Any]) -> tuple[str, list[str], ExactAnswer]:
        return text_field(item, "question").strip(), passages_field(item), exact_answer_field(item)

    def encode(self, question: tuple[str, list[str], ExactAnswer]) -> EncodedSentences:
        """Each of the result's `sentences` is the stretch of a passage that one window holds."""
        body, passages, exact_answer = question
        stated = "; ".join(names[0] for names in exact_answer)
        asked, prompt, *tokenized = self.windower.tokenize([body, f"{body} Answer: {stated}", *passages])
        # A long list of answers is cut, so that the passage keeps half of the room.
        length = len(asked) + (self.windower.room(len(asked)) // 2 if stated else 0)
        length = min(length, max(len(asked), self.windower.room(0) - self.config.window_length // 4))
        windows = {}
        for index, (passage, tokens) in enumerate(zip(passages, tokenized, strict=True)):
            for window in self.windower.split(prompt.ids[:length] if stated else asked.ids, tokens.ids):
                offsets = tokens.offsets[window.first : window.last].ravel().tolist() or [0, len(passage)]
                start, end = offsets[0], offsets[-1]
                windows[Sentence(index, start, end, passage[start:end])] = window
        kept = shortlist(f"{body} {stated}", list(windows), self.config.max_candidates)
        return EncodedSentences(body, kept, [[windows[stretch]] for stretch in kept], exact_answer)

    def collate(self, encoded: Sequence[EncodedSentences]) -> dict[str, torch.Tensor]:
        return pack([window for question in encoded for window in question.windows])

    def labels(
        self, encoded: Sequence[EncodedSentences], items: Sequence[Mapping[str, Any]]
    ) -> dict[str, torch.Tensor]:
        targets = []
        for question, item in zip(encoded, items, strict=True):
            targets += [self._target(" ".join(text_field(item, "ideal_answer").split()))] * len(question.windows)
        return {"labels": pad_sequence(targets, batch_first=True, padding_value=-100)}

    def _target(self, text: str) -> torch.Tensor:
        """A long answer is cut after a whole sentence where it can be, or the model would learn to break off."""
        (tokens,) = self.windower.tokenize([text])
        opening = self.windower.special_ids[0].tolist()
        room = self.config.max_answer_tokens - len(opening) - 1
        ends = [int(tokens.covering(*span)[1]) for span in sentence_spans(text)]
        whole = max((end for end in ends if end <= room), default=0)
        ids = [*tokens.ids[:whole].tolist(), self.tokenizer.eos_token_id] if whole else tokens.ids[:room].tolist()
        return torch.tensor(opening + ids)

    def decode(
        self,
        encoded: Sequence[EncodedSentences],
        output: Any,
        recogniser: Any = None,
        languagetool: str | None = None,
        **options: Any,
    ) -> list[dict[str, Any]]:
        server = None if languagetool is None else LanguageTool(languagetool)
        texts = self.tokenizer.batch_decode(output.sequences, skip_special_tokens=True)
        cut_off = (output.sequences != self.tokenizer.eos_token_id).all(1).tolist()
        written = zip(texts, cut_off, strict=True)
        return [choose(one, list(islice(written, len(one.sentences))), recogniser, server) for one in encoded]


def choose(
    question: EncodedSentences,
    written: Sequence[tuple[str, bool]],
    recogniser: Any = None,
    server: LanguageTool | None = None,
) -> dict[str, Any]:
    """The candidate of highest entity F1 that passes the syntax checks. Of equals, the earlier passage's wins."""
    exact_answer = question.exact_answer
    candidates = [
        (mended, source)
        for (text, cut_off), source in zip(written, question.sentences, strict=True)
        if not contradicts(text.strip(), exact_answer) and (mended := check_syntax(text, exact_answer, cut_off))
    ]
    if exact_answer and not verdict_of(exact_answer):
        texts = [text for text, _ in candidates]
        entities = dict(zip(texts, recognise(texts, recogniser), strict=True))
        candidates.sort(key=lambda candidate: -entity_f1(candidate[0], entities[candidate[0]], exact_answer))
    for text, source in candidates:
        if corrected := (server.correct(text, exact_answer) if server else text):
            score = support(corrected, f"{question.question} {source.text}", exact_answer)
            return {"answer": corrected, "score": score, "generated": True, "evidence": [source.as_evidence(score)]}
    return _quotation(question)


def support(answer: str, source: str, exact_answer: ExactAnswer) -> float:
    """The share of the answer's words that the generator was given. A low one warns of invention."""
    given, used = set(words(" ".join([source, *(names[0] for names in exact_answer)]))), words(answer)
    return sum(word in given for word in used) / max(1, len(used))


def _quotation(question: EncodedSentences) -> dict[str, Any]:
    """When no candidate passes, the sentence that is nearest to the question."""
    sentences = split_passages([stretch.text for stretch in question.sentences])
    if not sentences:
        return {"answer": "", "score": 0.0, "generated": False, "evidence": []}
    (best,) = shortlist(question.question, sentences, 1)
    stretch = question.sentences[best.passage]
    quoted = Sentence(stretch.passage, stretch.start + best.start, stretch.start + best.end, best.text)
    return {"answer": quoted.text, "score": 1.0, "generated": False, "evidence": [quoted.as_evidence(1.0)]}
