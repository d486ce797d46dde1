"""The field extractor: one pass over a paper fills every trained field, and a question is matched to its field."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypedDict, cast

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy
from transformers import initialization as init
from transformers.utils import ModelOutput

from .answer_boundaries import trim
from .answer_pooling import Mention, overlap
from .base import ReaderConfig, ReaderModel, ReaderProcessor
from .fields import Batch, Evidence, Item, passages_field, text_field
from .model_calls import Layers, with_output_options
from .segments import segment_mean
from .span import EncodedQuestion, span_labels, span_loss
from .span_decoding import Passage, band, start_end_probabilities, tag_probabilities
from .span_list import IGNORED, TAG_LOSS_SCALE, tag_labels
from .text import STOP_WORDS, spelling_key, words
from .windows import Window, owned_positions, pack, tokenize_plainly

TRIAL_FIELDS = """population condition age country sample_size arms intervention intervention_size comparator
    comparator_size dose frequency duration outcomes adverse_events study_design""".split()  # noqa: SIM905
# A question can ask for it, but it is a whole sentence, which the evidence reader chooses.
MAIN_FINDING = "main_finding"
_LEAST_LIKELY = 0.01  # spans under this chance are not looked at
_ITEM_LEAST = 0.5  # the chance from which a further span joins a list
# An arm is the phrase around one of these sizes, so the two never disagree.
_ARMS, _ARM_SIZES = "arms", ("intervention_size", "comparator_size")
_ARM_END = re.compile(r"[)\]]|(?= (?:or|and|versus|vs)\b)|$")


class ExtractorConfig(ReaderConfig):
    model_type = "field-extractor"
    task = "extraction"

    window_overlap: int = 64
    max_answer_tokens: int = 48
    # One for each row of the heads. Training adds those that its data has.
    field_names: list[str] = field(default_factory=list)
    # The exact wordings of columns that were learnt from corrections, each with its field.
    known_questions: dict[str, str] = field(default_factory=dict)
    # These three are fitted on dev. A cell's score is sigmoid(scale * log-odds + its field's bias).
    score_scale: float = 1.0
    score_biases: dict[str, float] = field(default_factory=dict)
    threshold: float = 0.4
    # A question goes to a field only if the model is this sure, since a wrong field fills a whole column wrongly.
    question_threshold: float = 0.6

    @property
    def question_classes(self) -> list[str | None]:
        """What a question may ask for. None is anything else."""
        return [None, MAIN_FINDING, *self.field_names]


Parts = Sequence[tuple[Passage, np.ndarray]]  # each passage with its logits [tokens, fields, 5]


class Found(TypedDict):
    answer: str
    score: float
    evidence: list[Evidence]


class Cell(Found):
    field: str | None  # the trained field that filled it
    answers: list[Found]  # every value, for a field that can have several; the best is first


@dataclass(frozen=True)
class EncodedPaper:
    paper: EncodedQuestion
    question: list[Window]  # empty, or one window that holds a column's wording alone

    @property
    def windows(self) -> list[Window]:
        return [*self.paper.windows, *self.question]


@lru_cache(maxsize=1 << 12)
def _content_words(text: str) -> Counter[str]:
    return Counter(word for word in words(text) if word not in ("a", "an", "the"))


def agrees(cell: str, span: str) -> bool:
    """Whether half of their words are shared, by F1. A span of one or two words must also have its numbers kept."""
    ours, theirs = _content_words(cell), _content_words(span)
    if theirs.total() <= 2 and not set(re.findall(r"\d+", span)) <= set(re.findall(r"\d+", cell)):
        return False
    return 4 * (ours & theirs).total() >= ours.total() + theirs.total() > 0


class ExtractorProcessor(ReaderProcessor[tuple[list[str], str], EncodedPaper]):
    """An item has a `context`, which is one text or a list of passages, or a `question` to match to a field.

    To train, `spans` maps each field that is known for the context to its `{"start", "end"}` spans, which may be
    none. `field` names the question's field, or is None for a question that no field answers.
    """

    config_class = ExtractorConfig
    leading_fields = ("context",)

    def read(self, item: Item) -> tuple[list[str], str]:
        question = text_field(item, "question").strip() if "question" in item else ""
        return [] if question and "context" not in item else passages_field(item), question

    def encode(self, question: tuple[list[str], str]) -> EncodedPaper:
        texts, asked = question
        wording, *tokens = tokenize_plainly(self.windower, [asked, *texts])

        def windows(ids: np.ndarray) -> list[Window]:
            return self.windower.split(ids[:0], ids, question_first=False)

        passages = [Passage(text, one, windows(one.ids)) for text, one in zip(texts, tokens, strict=True)]
        return EncodedPaper(EncodedQuestion("", passages, []), windows(wording.ids)[:1] if asked else [])

    def collate(self, encoded: Sequence[EncodedPaper]) -> Batch:
        """The papers' windows come first, and then the questions'."""
        papers = [window for one in encoded for window in one.paper.windows]
        return pack(papers + [window for one in encoded for window in one.question])

    def labels(self, encoded: Sequence[EncodedPaper], items: Sequence[Item]) -> Batch:
        """Each field is a span task of its own over the same windows, so the fields are laid end to end."""
        names = self.config.field_names
        known = [cast(Mapping[str, list[Evidence]], item.get("spans") or {}) for item in items]
        asked = [item.get("field") for item, one in zip(items, encoded, strict=True) if one.question]
        if unknown := {*(name for spans in known for name in spans), *asked} - set(self.config.question_classes):
            raise ValueError(f"This model has no field {unknown.pop()!r}. Add it with `model.add_fields`.")
        questions = torch.tensor([self.config.question_classes.index(name) for name in asked], dtype=torch.long)
        papers = [one.paper for _ in names for one in encoded]
        if not (windows := [len(paper.windows) for paper in papers]) or not any(windows):
            return {"question_fields": questions}
        answers = [{"answers": [spans.get(name, [])]} for name in names for spans in known]
        is_known = torch.tensor([name in spans for name in names for spans in known])
        labels = span_labels(papers, answers)
        labels["answer_weights"] *= is_known.repeat_interleave(torch.tensor(windows))
        tokens = torch.tensor([sum(map(len, paper.windows)) for paper in papers])
        counts = labels["passage_mask"] & is_known.repeat_interleave(tokens)
        return labels | {
            "tags": tag_labels(papers, answers, 2).masked_fill(~counts, IGNORED),
            "question_fields": questions,
        }

    def decode(
        self, encoded: Sequence[EncodedPaper], output: ModelOutput, threshold: float | None = None, **_: Any
    ) -> list[Mapping[str, object]]:
        """A paper gives a cell or None for each field. A question alone gives its `field`, or None."""
        logits, routes = output.logits.detach().numpy(), output.question_logits.detach().softmax(1)
        asked = iter(routes[len(routes) - sum(len(one.question) for one in encoded) :])
        results: list[Mapping[str, object]] = []
        at = 0
        for one in encoded:
            parts = []
            for passage in one.paper.passages:
                parts.append((passage, logits[at : (at := at + sum(map(len, passage.windows)))]))
            route = next(asked) if one.question else None
            if route is not None and not parts:
                is_sure = route.max() >= self.config.question_threshold
                results.append({"field": self.config.question_classes[int(route.argmax()) if is_sure else 0]})
                continue
            least = self.config.threshold if threshold is None else threshold
            cells = {name: self._cell(name, parts, least) for name in self.config.field_names}
            if {_ARMS, *_ARM_SIZES} <= set(cells):
                cells[_ARMS] = self._arms([cells[name] for name in _ARM_SIZES], parts)
            results.append(cells)
        return results

    def _span_chances(self, name: str, passage: Passage, logits: np.ndarray) -> np.ndarray:
        """A band [tokens, width]. The tags weigh against a span that runs from one mention on into the next."""
        own, width = logits[:, self.config.field_names.index(name)], self.config.max_answer_tokens
        chances = start_end_probabilities(passage, own[:, :2], width)
        if chances.sum() < _LEAST_LIKELY:
            return chances
        tags = own[owned_positions(passage.windows), 2:].astype(np.float64)
        inside = np.logaddexp(tags[:, 1], tags[:, 2]) - np.logaddexp.reduce(tags, axis=1)
        weighed = chances * np.exp(band(inside, width, 0).cumsum(1) / np.arange(1, width + 1))
        return weighed * chances.sum() / (weighed.sum() or 1)

    def _cell(self, name: str, parts: Parts, least: float) -> Cell | None:
        ranked = []
        for index, (passage, logits) in enumerate(parts):
            spans = _likely(index, passage, self._span_chances(name, passage, logits))
            # Other cuts of the same words, and their repeats, are the same answer, so their chances add up.
            for span in spans:
                chance = math.fsum(other.score for other in spans if agrees(_text(parts, span), _text(parts, other)))
                ranked.append((chance + span.score / 2, span._replace(score=self.calibrated(name, chance))))
        if not ranked or (best := max(ranked)[1]).score < least:
            return None
        row, width, items = self.config.field_names.index(name), self.config.max_answer_tokens, [best]
        for index, (passage, logits) in enumerate(parts):
            tagged = tag_probabilities(passage, logits[:, row, 2:], width)
            for span in sorted(_likely(index, passage, tagged, _ITEM_LEAST)):
                if not any(overlap(span, one) or _is_repeat(_text(parts, span), _text(parts, one)) for one in items):
                    items.append(span)
        return _as_cell(name, parts, items)

    def _arms(self, cells: Sequence[Cell | None], parts: Parts) -> Cell | None:
        found = (Mention(**one["evidence"][0]) for cell in filter(None, cells) for one in cell["answers"])
        sizes = sorted({size[:3]: size for size in found}.values())
        arms: list[Mention] = []
        for size in sizes:
            passage, logits = parts[size.passage]
            chances, offsets = self._span_chances(_ARMS, passage, logits), passage.tokens.offsets
            starts, ends = offsets[:, :1], band(offsets[:, 1], chances.shape[1], 0)
            # It holds this size and some words, and neither the arm before nor the next size.
            floor = max((arm.end for arm in arms if arm.passage == size.passage), default=0)
            later = [one.start for one in sizes if one.passage == size.passage and one > size]
            ceiling = min([*later, cast(re.Match[str], _ARM_END.search(passage.text, size.end)).end()])
            fits = (floor <= starts) & (starts <= size.start) & (size.end <= ends) & (ends <= ceiling)
            chances = chances * (fits & (ends - starts > size.end - size.start + 8))
            best = _likely(size.passage, passage, chances, chances.max()) if chances.any() else []
            arms += [
                span._replace(score=size.score) for span in best[:1] if re.search("[A-Za-z]{2}", _text(parts, span))
            ]
        return _as_cell(_ARMS, parts, arms) if arms else None

    def calibrated(self, name: str, chance: float) -> float:
        chance, bias = min(max(chance, 1e-4), 1 - 1e-4), self.config.score_biases.get(name, 0.0)
        return 1 / (1 + math.exp(-bias) * ((1 - chance) / chance) ** self.config.score_scale)


def _text(parts: Parts, span: Mention) -> str:
    return parts[span.passage][0].text[span.start : span.end]


def _is_repeat(item: str, earlier: str) -> bool:
    """Two doses or two grades of one harm share most of their words, so an item must add none to be a repeat."""
    return spelling_key(item) == spelling_key(earlier) or set(words(item)) <= {*words(earlier), *STOP_WORDS}


def _as_cell(name: str, parts: Parts, spans: Sequence[Mention]) -> Cell:
    answers: list[Found] = [
        {"answer": _text(parts, span), "score": span.score, "evidence": [cast(Evidence, span._asdict())]}
        for span in spans
    ]
    return {**answers[0], "field": name, "answers": answers}


def _likely(index: int, passage: Passage, chances: np.ndarray, least: float = _LEAST_LIKELY) -> list[Mention]:
    """The spans of a band [tokens, width] that reach a chance, trimmed."""
    spans: Counter[tuple[int, int]] = Counter()
    for first, extra in np.argwhere(chances >= least).tolist():
        offsets = passage.tokens.offsets
        if span := trim(passage.text, int(offsets[first, 0]), int(offsets[first + extra, 1])):
            spans[span] += chances[first, extra].item()
    return [Mention(index, *span, min(float(chance), 1.0)) for span, chance in spans.most_common()]


@dataclass
class ExtractorOutput(ModelOutput):
    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None  # [tokens, fields, 5]: start and end, then the tags O, I and B
    question_logits: torch.Tensor | None = None  # [windows, question classes]
    hidden_states: Layers | None = None
    attentions: Layers | None = None


class FieldExtractor(ReaderModel):
    """For each field, start and end scores pick its best span, and tags find any further ones."""

    config_class = ExtractorConfig
    processor_class = ExtractorProcessor

    def build_head(self) -> None:
        self.config.field_names = list(self.config.field_names or TRIAL_FIELDS)
        width, fields = self.encoder.config.hidden_size, len(self.config.field_names)
        self.spans, self.questions = nn.Linear(width, 5 * fields), nn.Linear(width, len(self.config.question_classes))

    def _init_weights(self, module: nn.Module) -> None:
        if module is self.spans or module is self.questions:
            init.zeros_(module.weight)
            init.copy_(module.bias, self._prior(module, len(module.bias)))
        else:
            super()._init_weights(module)

    def _prior(self, head: nn.Module, rows: int) -> torch.Tensor:
        """Nearly every token is outside a field. Starting there keeps early steps from disturbing the encoder."""
        return torch.tensor([0.0, 0.0, 0.0, -4.0, -5.0]).repeat(rows // 5) if head is self.spans else torch.zeros(rows)

    @torch.no_grad()
    def add_fields(self, names: Sequence[str]) -> None:
        """Give the heads rows for new fields. The others keep their weights."""
        new = [name for name in dict.fromkeys(names) if name not in self.config.field_names]
        for head, rows in ((self.spans, 5 * len(new)), (self.questions, len(new))) if new else ():
            head.weight = nn.Parameter(torch.cat([head.weight, head.weight.new_zeros(rows, head.in_features)]))
            head.bias = nn.Parameter(torch.cat([head.bias, self._prior(head, rows).to(head.bias)]))
            head.out_features += rows
        self.config.field_names = [*self.config.field_names, *new]

    @with_output_options
    def forward(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        question_fields: torch.Tensor | None = None,
        tags: torch.Tensor | None = None,
        **labels: torch.Tensor,
    ) -> ExtractorOutput:
        """`question_fields` labels the last windows. `tags` and `labels` are for the others, field after field."""
        states = self.encode(input_ids, token_type_ids, window_lengths)
        means = segment_mean(states, torch.repeat_interleave(window_lengths), len(window_lengths))
        with torch.autocast(states.device.type, enabled=False):
            logits, routes = self.spans(states).float().unflatten(1, (-1, 5)), self.questions(means).float()
        if question_fields is None:
            return ExtractorOutput(logits=logits, question_logits=routes)

        papers, fields = len(window_lengths) - len(question_fields), logits.shape[1]
        loss = cross_entropy(routes[papers:], question_fields, reduction="sum") / max(1, len(question_fields))
        if tags is not None:
            by_field = logits[: len(tags) // fields].transpose(0, 1).flatten(0, 1)  # [fields * tokens, 5]
            loss = loss + fields * span_loss(by_field[:, :2], window_lengths[:papers].repeat(fields), **labels)
            loss = loss + TAG_LOSS_SCALE * cross_entropy(by_field[:, 2:], tags, reduction="sum") / papers
        return ExtractorOutput(loss=loss, logits=logits, question_logits=routes)
