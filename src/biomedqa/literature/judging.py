"""Asking the evidence model which of a paper's sentences bear on a question, paper after paper."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from tqdm import tqdm

from ..pipelines.pipeline_base import ReaderPipeline
from ..search.query import Query
from ..search.sentences import Asked, is_about_other_studies, sentences
from .passages import Passage

# How many of a paper's sentences are judged: an eighth of them, within these bounds.
_FEWEST_SENTENCES, MOST_SENTENCES = 5, 30
# Reading stops after this many papers in a row with no relevant sentence. They are also judged in one batch.
_PATIENCE = 8


@dataclass
class Judged:
    papers: dict[int, list[Passage]] = field(default_factory=dict)  # each paper's judged sentences, by its place
    cut_short: bool = False  # whether the limit stopped the reading while papers were still relevant

    @property
    def sentences(self) -> list[Passage]:
        return [sentence for paper in self.papers.values() for sentence in paper]


def judge_sentences(pipe: ReaderPipeline, questions: Sequence[Asked]) -> list[list[Passage]]:
    outputs = iter(pipe([asked.as_item() for asked in questions if asked.sentences]))
    judged: list[list[Passage]] = []
    for asked in questions:
        judged.append([])
        for sentence, one in zip(asked.sentences, next(outputs)["evidence"] if asked.sentences else (), strict=True):
            is_others = is_about_other_studies(asked.paper, sentence)
            role, finding = ("background", 0.0) if is_others else (one["role"], one["finding"])
            stance = one["stance"], one["stances"][one["stance"]]
            judged[-1].append(Passage(asked.paper, sentence.start, sentence.end, one["score"], role, finding, *stance))
    return judged


def judge(pipe: ReaderPipeline, query: Query, limits: Mapping[int, int]) -> list[list[Passage]]:
    """The closest sentences of the paper at each place, up to its limit, with the model's judgement."""
    return judge_sentences(pipe, [query.put_to(place, limit) for place, limit in limits.items()])


def judge_in_turn(pipe: ReaderPipeline, query: Query, places: Iterable[int], limit: int, threshold: float) -> Judged:
    """Papers in the order given, until they are no longer relevant or `limit` sentences have been judged."""
    judged, places, idle = Judged(), iter(places), 0
    with tqdm(desc="Reading", unit="paper", delay=3, disable=None, leave=False) as progress:
        while idle < _PATIENCE and (batch := list(islice(places, _PATIENCE - idle))):
            room, limits = limit - len(judged.sentences), {}
            # Where only a few papers match, each is read more closely.
            share = room // len(batch) if not judged.papers and len(batch) < _PATIENCE else 0
            for place in batch:
                own = len(sentences(query.papers[place]))
                if wanted := min(max(_FEWEST_SENTENCES, own // 8, share), MOST_SENTENCES, own, room):
                    limits[place], room = wanted, room - wanted
            for place, paper in zip(limits, judge(pipe, query, limits), strict=True):
                judged.papers[place] = paper
                idle = 0 if any(one.score >= threshold for one in paper) else idle + 1
            progress.update(len(limits))
            if not room and batch[-1] not in limits:
                judged.cut_short = idle < _PATIENCE // 2
                break
    return judged
