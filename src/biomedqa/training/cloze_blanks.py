"""Several blanks of one sentence in one pass of the encoder, which gives several labels for the price of one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from datasets import Dataset

from ..data.cloze_dataset import sentence_key
from ..modeling.cloze import ClozeProcessor, EncodedCloze
from ..modeling.cloze_questions import ClozeQuestion, gold_answer
from ..modeling.fields import Batch, Item
from ..modeling.windows import window_starts


class Passes:
    """A data set's questions in groups of up to `blanks`, each about one sentence and one context."""

    def __init__(self, dataset: Dataset, blanks: int, seed: int) -> None:
        columns = dataset.select_columns(["sentence", "length"])[:]
        sentences = defaultdict(list)
        for index in np.random.default_rng(seed).permutation(len(dataset)).tolist():
            sentences[columns["sentence"][index]].append(index)
        self.dataset = dataset
        self.groups = [own[at : at + blanks] for own in sentences.values() for at in range(0, len(own), blanks)]
        self.lengths = [columns["length"][group[0]] for group in self.groups]

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, index: int) -> Item:
        return {"rows": self.dataset[self.groups[index]]["row"]}


def hiding_each_other(questions: Sequence[ClozeQuestion], rows: Sequence[Item]) -> list[ClozeQuestion]:
    """Each question of a sentence with the others' answers hidden, so that they all read the same."""
    keys = [sentence_key(question, gold_answer(row)) for question, row in zip(questions, rows, strict=True)]
    asked = defaultdict(set)
    for key, question in zip(keys, questions, strict=True):
        asked[key].add(list(question.places).index(question.blank))
    return [_hiding(question, asked[key]) for key, question in zip(keys, questions, strict=True)]


def _hiding(question: ClozeQuestion, places: set[int]) -> ClozeQuestion:
    hidden = tuple(span for place, span in enumerate(question.places) if place in places and span != question.blank)
    candidates = [
        replace(one, question_spans=[span for span in one.question_spans if span not in hidden])
        for one in question.candidates
    ]
    return replace(question, candidates=candidates, hidden=hidden)


def collate_shared(processor: ClozeProcessor, encoded: Sequence[EncodedCloze]) -> Batch:
    """A mention reader's batch, in which questions that read the same point into one copy of their windows."""
    batch = processor.collate(encoded)
    starts: dict[bytes, int] = {}
    is_new, moved, size = [], [], 0
    for one in encoded:
        key = b"".join(window.input_ids.tobytes() for window in one.windows) + one.arrays["marks"].tobytes()
        length = int(window_starts(one.windows)[-1])
        is_new.append(key not in starts)
        moved.append(starts.setdefault(key, size) + torch.arange(length))
        size += length * is_new[-1]
    windows = torch.from_numpy(np.repeat(is_new, [len(one.windows) for one in encoded]))
    tokens = windows.repeat_interleave(batch["window_lengths"])
    return (
        batch
        | {name: batch[name][tokens] for name in ("input_ids", "token_type_ids", "marks")}
        | {name: torch.cat(moved)[batch[name]] for name, kind in processor.index_kinds.items() if kind == "tokens"}
        | {"window_lengths": batch["window_lengths"][windows]}
    )
