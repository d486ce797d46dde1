"""The answer generator of Yoon et al., section 2.4: a sequence-to-sequence model writes a candidate a passage."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoModelForTokenClassification,
    AutoTokenizer,
    GenerationConfig,
    Pipeline,
    pipeline,
)
from transformers.utils import ModelOutput

from .base import ReaderConfig, ReaderModel, ReaderProcessor
from .checkpoint_files import Location, load_errors, quiet_transformers
from .encoder_loading import LoadedEncoder
from .encoders import length_groups, read_windows
from .fields import (
    Batch,
    ExactAnswer,
    IdealAnswer,
    Item,
    exact_answer_field,
    mentions_of,
    passages_field,
    text_field,
    verdict_of,
)
from .languagetool import LanguageTool
from .model_calls import Layers, is_recorded, with_output_options
from .sentence_pairs import EncodedSentences
from .sentences import Sentence, sentence_spans, shortlist, split_passages
from .syntax_check import check_syntax, contradicts
from .text import Span, words
from .windows import pack


class AnswerGeneratorConfig(ReaderConfig):
    model_type = "answer-generator"
    task = "ideal-answer"

    # One candidate is written for each passage, or each window of a long one. Past this many, those that share most
    # words with the question are read.
    max_candidates: int = 20
    max_answer_tokens: int = 128
    beams: int = 1


class AnswerGeneratorProcessor(ReaderProcessor[tuple[str, list[str], ExactAnswer], EncodedSentences]):
    """An item has a `question`, a `context` (one passage or a list of them) and, if it is known, an `exact_answer`.

    To train, it also has an `ideal_answer`.
    """

    config_class = AnswerGeneratorConfig

    def read(self, item: Item) -> tuple[str, list[str], ExactAnswer]:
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

    def collate(self, encoded: Sequence[EncodedSentences]) -> Batch:
        return pack([window for question in encoded for window in question.windows])

    def labels(self, encoded: Sequence[EncodedSentences], items: Sequence[Item]) -> Batch:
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
        output: ModelOutput,
        recogniser: Pipeline | Location | None = None,
        languagetool: str | None = None,
        **options: object,
    ) -> list[IdealAnswer]:
        server = None if languagetool is None else LanguageTool(languagetool)
        texts = self.tokenizer.batch_decode(output.sequences, skip_special_tokens=True)
        cut_off = (output.sequences != self.tokenizer.eos_token_id).all(1).tolist()
        written = zip(texts, cut_off, strict=True)
        return [choose(one, list(islice(written, len(one.sentences))), recogniser, server) for one in encoded]


def choose(
    question: EncodedSentences,
    written: Sequence[tuple[str, bool]],
    recogniser: Pipeline | Location | None = None,
    server: LanguageTool | None = None,
) -> IdealAnswer:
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


def _quotation(question: EncodedSentences) -> IdealAnswer:
    """When no candidate passes, the sentence that is nearest to the question."""
    sentences = split_passages([stretch.text for stretch in question.sentences])
    if not sentences:
        return {"answer": "", "score": 0.0, "generated": False, "evidence": []}
    (best,) = shortlist(question.question, sentences, 1)
    stretch = question.sentences[best.passage]
    quoted = Sentence(stretch.passage, stretch.start + best.start, stretch.start + best.end, best.text)
    return {"answer": quoted.text, "score": 1.0, "generated": False, "evidence": [quoted.as_evidence(1.0)]}


@lru_cache(maxsize=1)
def _load_recogniser(name: str) -> Pipeline:
    with load_errors(name), quiet_transformers():
        model, report = AutoModelForTokenClassification.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
        )
        if report["missing_keys"]:
            raise ValueError(f"{name} has no trained token-classification head, so it can't be the recogniser.")
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    # Some tokenizers state no limit, and a long candidate would then overrun the model.
    tokenizer.model_max_length = min(
        tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 512) - 2
    )
    return pipeline("token-classification", model=model, tokenizer=tokenizer)


def recognise(texts: Sequence[str], recogniser: Pipeline | Location | None) -> list[list[Span]]:
    """The entities in each text. `recogniser` is None, a hub id or folder, or a token-classification pipeline."""
    if recogniser is None or not texts:
        return [[] for _ in texts]
    if isinstance(recogniser, str | os.PathLike):
        recogniser = _load_recogniser(os.fspath(recogniser))
    if getattr(recogniser, "tokenizer", None) is None or not callable(recogniser):
        raise ValueError("'recogniser' must be a token-classification pipeline, or the hub id or folder of its model.")
    found = recogniser(list(texts), aggregation_strategy="first")
    return [[(entity["start"], entity["end"]) for entity in entities] for entities in found]


def entity_f1(text: str, entities: Sequence[Span], exact_answer: ExactAnswer) -> float:
    """As in the paper, an exact answer that the text states is one of its entities, whether recognised or not."""
    stated = [spans for names in exact_answer if (spans := mentions_of(names, text))]
    others = {
        text[start:end].strip().lower()
        for start, end in entities
        if not any(start < last and first < end for spans in stated for first, last in spans)
    }
    return 2 * len(stated) / max(1, len(stated) + len(others) + len(exact_answer))


# Each step of decoding reads all the decoder's weights, so it wants larger groups than an encoder does.
_GROUP_TOKENS = 4096


@dataclass
class AnswerGeneratorOutput(ModelOutput):
    loss: torch.Tensor | None = None
    sequences: torch.Tensor | None = None  # [windows, length], without the decoder's start token
    hidden_states: Layers | None = None
    attentions: Layers | None = None


class AnswerGenerator(ReaderModel):
    """`encoder` is the whole encoder-decoder. With labels, `forward` gives the loss; without, it generates."""

    config_class = AnswerGeneratorConfig
    processor_class = AnswerGeneratorProcessor
    encoder_class = AutoModelForSeq2SeqLM

    def start_from(self, loaded: LoadedEncoder) -> None:
        self.config.max_answer_tokens = min(self.config.max_answer_tokens, loaded.max_length - 1)

    @with_output_options
    def forward(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        labels: torch.Tensor | None = None,
    ) -> AnswerGeneratorOutput:
        """`labels` is [windows, length], padded with -100."""
        windows = input_ids.split(window_lengths.tolist())
        if is_recorded():
            # Generation keeps no layers, so the encoder runs once more to show its own.
            read_windows(self.encoder.get_encoder(), input_ids, token_type_ids, window_lengths)
        if labels is not None:
            return AnswerGeneratorOutput(
                loss=self.encoder(**self._padded(windows), labels=labels, use_cache=False).loss
            )
        # A checkpoint's own settings are for another job: BART's forbid repeating three tokens, as gene lists do.
        self.encoder.generation_config = self._generation_config()
        written: dict[int, torch.Tensor] = {}
        for group in length_groups(window_lengths.tolist(), _GROUP_TOKENS // self.config.beams):
            sequences = self.encoder.generate(**self._padded([windows[index] for index in group]))
            written.update(zip(group, sequences[:, 1:], strict=True))
        return AnswerGeneratorOutput(sequences=self._padded([written[index] for index in sorted(written)])["input_ids"])

    def _padded(self, rows: Sequence[torch.Tensor]) -> Batch:
        return {
            "input_ids": pad_sequence(list(rows), batch_first=True, padding_value=self.encoder.config.pad_token_id),
            "attention_mask": pad_sequence([torch.ones_like(row) for row in rows], batch_first=True),
        }

    def _generation_config(self) -> GenerationConfig:
        tokens = ("pad_token_id", "eos_token_id", "decoder_start_token_id")
        return GenerationConfig(
            max_length=self.config.max_answer_tokens + 1,
            num_beams=self.config.beams,
            do_sample=False,
            **{name: getattr(self.encoder.config, name) for name in tokens},
        )
