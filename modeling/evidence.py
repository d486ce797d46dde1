"""The evidence reader: whether a sentence of a paper answers a question, whether it is a finding, and which way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import ClassVar, cast

import numpy as np
import torch
from torch import nn
from torch.nn.functional import softplus
from transformers import initialization as init
from transformers.utils import ModelOutput

from .base import ReaderConfig, ReaderModel, ReaderProcessor
from .claims import as_statement, is_closed, opposite
from .encoders import skip_unused_distances
from .fields import Batch, Evidence, Item, check_text, passages_field, text_field
from .model_calls import Layers, with_output_options
from .paper_context import PLACES, ROLES, SECTIONS, Mark, Marked, PaperContext, heading_role
from .sentences import Sentence, split_passages
from .windows import Tokens, Window, joined, pack

STANCES = ("for", "against", "no difference", "none")
# A plain "no" does not say whether the paper found the opposite or found nothing.
NO = ("against", "no difference")
TYPES = ("factoid", "list", "yesno", "summary", "papers")
# Each head's classes. A training label names the classes that are allowed, so "no" can stand for two stances.
HEADS: dict[str, tuple[object, ...]] = {"relevant": (False, True), "role": ROLES, "stance": STANCES, "type": TYPES}
# The network's view, whether the question asks for a yes or no, and how much of it the paper and the sentence repeat.
FEATURES = ("log_odds", "bias", "is_closed", "in_paper", "in_sentence")
_HEAD_SIZES = [len(classes) for classes in HEADS.values()]


class EvidenceConfig(ReaderConfig):
    model_type = "evidence-reader"
    task = "evidence"

    # Both are fitted on dev. A sentence's score is the sigmoid of its FEATURES, each times its weight.
    relevance_weights: dict[str, float] = field(default_factory=lambda: {"log_odds": 1.0})
    threshold: float = 0.5


@dataclass(frozen=True)
class EvidenceQuestion:
    text: str
    passages: Sequence[str] = ()
    titles: Sequence[str] = ()
    sentences: Sequence[Sentence] | None = None  # None stands for all
    sections: Sequence[str | None] = ()  # one a sentence; None where the passage's headings decide
    synonyms: Mapping[str, Sequence[str]] | None = None
    wants_type: bool = True


@dataclass(frozen=True)
class MarkedWindow:
    window: Window
    marks: np.ndarray  # [tokens]
    section: int = 0
    place: int = 0
    shares: tuple[float, float] = (0, 0)  # of the question, in the paper and in the sentence

    def __len__(self) -> int:
        return len(self.window)


@dataclass(frozen=True)
class EncodedEvidence:
    sentences: Sequence[Sentence]
    # One for each sentence, then the question alone if its type is wanted.
    windows: list[MarkedWindow]
    # Each sentence beside the opposite question, if there is one.
    opposites: list[MarkedWindow]
    is_closed: bool


class Judgement(Evidence):
    relevant: bool
    role: str
    finding: float
    stance: str
    stances: dict[str, float]


def _titles_field(item: Item, passages: int) -> list[str]:
    titles = item.get("titles")
    if titles is None:
        return [""] * passages
    if not isinstance(titles, list | tuple) or len(titles) != passages:
        raise ValueError(f"'titles' must be a list with one title for each of the {passages} passages.")
    return [title if title == "" else check_text(f"titles[{index}]", title) for index, title in enumerate(titles)]


def _synonyms_field(item: Item) -> dict[str, list[str]]:
    given = item.get("synonyms") or {}
    if not isinstance(given, Mapping) or not all(isinstance(others, list | tuple) for others in given.values()):
        raise ValueError("'synonyms' must map each name to a list of its other names.")
    return {check_text("synonyms", name): [check_text("synonyms", one) for one in given[name]] for name in given}


def _named_sentence(entry: object, passages: Sequence[str], name: str) -> tuple[Sentence, str | None]:
    keys = ("passage", "start", "end")
    if not isinstance(entry, Mapping) or not all(isinstance(entry.get(key), Integral) for key in keys):
        raise ValueError(f"{name!r} must be a dict with whole numbers for 'passage', 'start' and 'end'.")
    passage, start, end = (int(entry[key]) for key in keys)
    if not 0 <= passage < len(passages) or not 0 <= start < end <= len(passages[passage]):
        raise ValueError(f"{name!r} names characters {start} to {end} of passage {passage}, which 'context' lacks.")
    if not isinstance(section := entry.get("section"), str | None):
        raise ValueError(f"The 'section' of {name!r} must be text.")
    return Sentence(passage, start, end, passages[passage][start:end]), section


def _token_marks(tokens: Tokens, marked: Marked) -> np.ndarray:
    marks = np.zeros(len(tokens), dtype=np.int64)
    for start, end, mark in marked:
        marks[slice(*tokens.covering(start, end))] = mark
    return marks


class EvidenceProcessor(ReaderProcessor[EvidenceQuestion, EncodedEvidence]):
    """An item has a `question`, and may have a `context` of papers with their `titles`, `sentences` and `synonyms`.

    To train, the item may have a `type`, and each of its `sentences` may have `relevant`, `role` and `stance`.
    """

    config_class: ClassVar[type[ReaderConfig]] = EvidenceConfig

    def read(self, item: Item) -> EvidenceQuestion:
        text, named = text_field(item, "question").strip(), item.get("sentences")
        if item.get("context") is None and not named:
            return EvidenceQuestion(text)
        passages = passages_field(item)
        question = EvidenceQuestion(text, passages, _titles_field(item, len(passages)), synonyms=_synonyms_field(item))
        if named is None:
            return question
        if not isinstance(named, list | tuple):
            raise ValueError("'sentences' must be a list of dicts with 'passage', 'start' and 'end'.")
        pairs = [_named_sentence(entry, passages, f"sentences[{index}]") for index, entry in enumerate(named)]
        return replace(question, sentences=[one for one, _ in pairs], sections=[section for _, section in pairs])

    def encode(self, question: EvidenceQuestion, with_opposite: bool = True) -> EncodedEvidence:
        sentences = split_passages(question.passages) if question.sentences is None else question.sentences
        papers = {
            index: PaperContext(question.passages[index], question.titles[index], question.synonyms)
            for index in {sentence.passage for sentence in sentences}
        }
        sections = question.sections or [None] * len(sentences)

        def beside(asked: str) -> list[MarkedWindow]:
            claim = as_statement(asked) if is_closed(asked) else asked
            return [
                self._pair(claim, papers[sentence.passage], sentence, section)
                for sentence, section in zip(sentences, sections, strict=True)
            ]

        windows = beside(question.text)
        if question.wants_type:
            [tokens] = self.windower.tokenize([question.text])
            [alone] = self.windower.split(tokens.ids, tokens.ids[:0], question_first=False)
            windows.append(MarkedWindow(alone, np.zeros(len(alone), dtype=np.int64)))
        reverse = opposite(question.text) if with_opposite else None
        return EncodedEvidence(sentences, windows, beside(reverse) if reverse else [], is_closed(question.text))

    def _pair(self, claim: str, paper: PaperContext, sentence: Sentence, section: str | None) -> MarkedWindow:
        text = " ".join(paper.text[paper.after_heading(sentence.start, sentence.end) : sentence.end].split())
        asked, said = self.windower.tokenize([claim, text])
        asked_marks, said_marks = map(_token_marks, (asked, said), paper.marks(claim, text))
        # Entailment models read the premise first. Of an endless sentence, the part nearest the question is read.
        windows = self.windower.split(asked.ids, said.ids, question_first=False)
        window = max(windows, key=lambda one: np.count_nonzero(said_marks[one.first : one.last] == Mark.ASKED))
        marks = np.zeros(len(window), dtype=np.int64)
        marks[window.question_at :][: len(asked)] = asked_marks
        marks[window.passage_at :][: window.last - window.first] = said_marks[window.first : window.last]
        role = paper.section(sentence.start) if section is None else heading_role(section)
        # A vocabulary lists its commonest pieces first, so a high id or many pieces mark a word that matters.
        weights = np.sqrt(asked.ids) * (asked_marks != Mark.NONE)
        in_paper, in_sentence = (
            float(weights[asked_marks <= last].sum() / (weights.sum() or 1))
            for last in (Mark.IN_PAPER, Mark.SIMILAR_IN_SENTENCE)
        )
        place = paper.place(sentence.start, sentence.end)
        return MarkedWindow(window, marks, SECTIONS.index(role), place, (in_paper, in_sentence))

    def collate(self, encoded: Sequence[EncodedEvidence]) -> Batch:
        windows: list[MarkedWindow] = []
        opposite_of: list[int] = []
        for question in encoded:
            opposite_of += range(len(windows), len(windows) + len(question.opposites))
            windows += question.windows
        windows += [window for question in encoded for window in question.opposites]
        return pack([one.window for one in windows]) | {
            "marks": joined([one.marks for one in windows]),
            "sections": torch.tensor([one.section for one in windows]),
            "places": torch.tensor([one.place for one in windows]),
            "opposite_of": torch.tensor(opposite_of, dtype=torch.long),
        }

    def labels(self, encoded: Sequence[EncodedEvidence], items: Sequence[Item]) -> Batch:
        rows = []
        for question, item in zip(encoded, items, strict=True):
            named = cast(list[Item], item.get("sentences") or [])
            if len(named) != len(question.sentences):
                raise ValueError("To train, an item must name its 'sentences', which hold the labels.")
            labelled = [*named, {"type": item.get("type")}][: len(question.windows)]
            rows += [[allowed for head in HEADS for allowed in _allowed(head, one.get(head))] for one in labelled]
        return {"labels": torch.tensor(rows)}

    def batch(self, items: Sequence[Item], with_labels: bool) -> Batch:
        if not with_labels:
            return super().batch(items, with_labels)
        # A window with no label would teach nothing, so it is left out.
        questions = [replace(EvidenceProcessor.read(self, item), wants_type="type" in item) for item in items]
        encoded = [EvidenceProcessor.encode(self, question, with_opposite=False) for question in questions]
        return self.collate(encoded) | self.labels(encoded, items)

    def decode(
        self, encoded: Sequence[EncodedEvidence], output: ModelOutput, **_: object
    ) -> Sequence[Mapping[str, object]]:
        results: list[dict[str, object]] = []
        for question, logits in zip(encoded, self.split_logits(encoded, output), strict=True):
            roles, stances, types = split_heads(logits)[1:]
            weights = torch.tensor([self.config.relevance_weights.get(name, 0.0) for name in FEATURES]).double()
            scores = (self.features(question, logits) @ weights).sigmoid()
            columns = (scores.tolist(), roles.softmax(1).tolist(), stances.softmax(1).tolist())
            evidence = [self._judgement(*row) for row in zip(question.sentences, *columns, strict=False)]
            results.append({"type": TYPES[int(types[-1].argmax())], "evidence": evidence})
        return results

    def split_logits(self, encoded: Sequence[EncodedEvidence], output: "EvidenceOutput") -> Sequence[torch.Tensor]:
        assert output.logits is not None
        return output.logits.detach().split([len(question.windows) for question in encoded])

    def features(self, question: EncodedEvidence, logits: torch.Tensor) -> torch.Tensor:
        """[sentences, FEATURES]"""
        relevance = split_heads(logits)[0].tolist()
        pairs = zip(relevance, question.windows[: len(question.sentences)], strict=False)
        rows = [(yes - no, 1, question.is_closed, *window.shares) for (no, yes), window in pairs]
        return torch.tensor(rows, dtype=torch.float64).view(-1, len(FEATURES))

    def _judgement(self, sentence: Sentence, score: float, roles: list[float], stances: list[float]) -> Judgement:
        supports, against, same, none = stances
        if none >= 0.5:
            stance = "none"
        else:
            stance = "for" if supports > against + same else "against" if against > same else "no difference"
        finding = sum(roles[ROLES.index("result") :])
        # The role agrees with `finding`, even where a single other role is likelier than either kind of finding.
        role = max(ROLES[3:] if finding >= 0.5 else ROLES[:3], key=lambda name: roles[ROLES.index(name)])
        return {
            **sentence.as_evidence(score),
            "relevant": score >= self.config.threshold,
            "role": role,
            "finding": finding,
            "stance": stance,
            "stances": dict(zip(STANCES, stances, strict=True)),
        }


def _allowed(head: str, label: object) -> list[bool]:
    """With no label, every class is allowed."""
    named = HEADS[head] if label is None else label if isinstance(label, list | tuple) else [label]
    if not named or any(one not in HEADS[head] for one in named):
        raise ValueError(f"{head!r} must be one or more of {', '.join(map(str, HEADS[head]))}, not {label!r}.")
    return [one in named for one in HEADS[head]]


def split_heads(logits: torch.Tensor) -> Sequence[torch.Tensor]:
    """[windows, classes] for each of HEADS."""
    return logits.split(_HEAD_SIZES, dim=1)


def yes_log_odds(stances: torch.Tensor) -> torch.Tensor:
    """The log-odds of "for" among the three stances that take a side: [windows]."""
    return stances[:, 0] - stances[:, 1:3].logsumexp(1)


@dataclass
class EvidenceOutput(ModelOutput):
    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None  # [windows, classes]: the classes of HEADS, side by side
    hidden_states: Layers | None = None
    attentions: Layers | None = None


class EvidenceReader(ReaderModel):
    """An encoder with the paper's marks added to its word embeddings, and one linear head on its first token."""

    config_class: ClassVar[type[ReaderConfig]] = EvidenceConfig
    processor_class: ClassVar[type[EvidenceProcessor]] = EvidenceProcessor

    def build_head(self) -> None:
        width = self.encoder.get_input_embeddings().embedding_dim
        self.marks, self.sections, self.places = (
            nn.Embedding(size, width) for size in (len(Mark), len(SECTIONS), PLACES)
        )
        self.head = nn.Linear(self.encoder.config.hidden_size, sum(_HEAD_SIZES))
        skip_unused_distances(self.encoder)

    def _init_weights(self, module: nn.Module) -> None:
        # Starting from zero leaves the pretrained encoder undisturbed until the head has found its bearings.
        if module in (self.marks, self.sections, self.places, self.head):
            for parameter in module.parameters():
                init.zeros_(parameter)
        else:
            super()._init_weights(module)

    @with_output_options
    def forward(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        marks: torch.Tensor,
        sections: torch.Tensor,
        places: torch.Tensor,
        opposite_of: torch.Tensor,
        labels: torch.Tensor | None = None,
    ) -> EvidenceOutput:
        """`marks` is [tokens]; `sections` and `places` are [windows]; `labels` is a mask of the shape of the logits.

        The last len(opposite_of) windows hold opposite questions, and `opposite_of` names the window of each.
        """

        def read(windows: torch.Tensor | slice, tokens: torch.Tensor | slice, lengths: torch.Tensor) -> torch.Tensor:
            firsts = lengths.cumsum(0) - lengths
            whereabouts = self.sections(sections[windows]) + self.places(places[windows])
            added = self.marks(marks[tokens]).index_add(0, firsts, whereabouts)
            return self.head(self.encode(input_ids[tokens], token_type_ids[tokens], lengths, added)[firsts]).float()

        if not len(opposite_of):
            logits = read(slice(None), slice(None), window_lengths)
        else:
            owners = torch.repeat_interleave(window_lengths)  # [tokens]
            count = len(window_lengths) - len(opposite_of)
            chosen = torch.arange(len(window_lengths), device=window_lengths.device) < count
            logits = read(chosen, chosen[owners], window_lengths[chosen])
            # A claim and its opposite can't both hold. Given that, the odds for it are odds / (1 + the opposite's
            # odds), which is above 1 for at most one of the two. Only a sentence that says yes is read again.
            says_yes = yes_log_odds(split_heads(logits)[2])[opposite_of] > 0
            if says_yes.any():
                chosen = torch.cat([~chosen[:count], says_yes])
                rival = yes_log_odds(split_heads(read(chosen, chosen[owners], window_lengths[chosen]))[2])
                logits[opposite_of[says_yes], sum(_HEAD_SIZES[:2])] -= softplus(rival)

        loss = None
        if labels is not None:
            pairs = zip(split_heads(logits), split_heads(labels), strict=True)
            losses = [own.logsumexp(1) - own.masked_fill(~allowed, -torch.inf).logsumexp(1) for own, allowed in pairs]
            loss = torch.stack(losses).sum(0).mean()
        return EvidenceOutput(loss=loss, logits=logits)
