"""Lu et al.'s readers run as the paper describes, in plain torch: the baselines of the cloze benchmarks."""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.data import DataLoader

from biomedqa.modeling.cloze_questions import gold_answer, read_cloze
from biomedqa.modeling.sentences import sentence_spans

Row = dict[str, Any]
BATCH = 30
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def written_out(row: Row, mask: str) -> tuple[str, str, list[str], int]:
    """Context and question with each entity's first name, the candidates' names, and which is right."""
    question = read_cloze(row)
    context, asked = question.context, question.question.replace("XXXX", mask)
    for one in sorted(question.candidates, key=lambda one: -len(one.label)):
        context, asked = context.replace(one.label, one.names[0]), asked.replace(one.label, one.names[0])
    return context, asked, [one.names[0] for one in question.candidates], question.index_of(gold_answer(row)) or 0


def padded_batch(tokenizer: Any, rows: Sequence[Row]) -> tuple[Any, list[list[list[int]]], tuple[int, ...]]:
    """The encoder's inputs, each candidate's word pieces, and the right candidates."""
    contexts, questions, names, gold = zip(*(written_out(row, tokenizer.mask_token) for row in rows), strict=True)
    inputs = tokenizer(contexts, questions, padding=True, truncation="only_first", max_length=512, return_tensors="pt")
    return inputs, [tokenizer(own, add_special_tokens=False).input_ids for own in names], gold


class PaperAoA(nn.Module):
    """Eq. 3-15 on padded batches cut at 512 tokens."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.encoder, self.tokenizer = copy.deepcopy(model.encoder), model.processor.tokenizer
        shape = model.config.text_config.hidden_size, model.config.gru_size
        self.grus = nn.ModuleList(nn.GRU(*shape, batch_first=True, bidirectional=True) for _ in range(2))
        self.dropout = nn.Dropout(model.config.dropout)
        self.to(model.device)

    def forward(self, inputs: Any, candidates: list[list[list[int]]]) -> list[torch.Tensor]:
        inputs = inputs.to(self.encoder.device)
        states = self.dropout(self.encoder(**inputs).last_hidden_state)
        masks = [inputs.attention_mask * (inputs.token_type_ids == side) for side in (0, 1)]
        context, question = (gru(states * mask[..., None])[0] for gru, mask in zip(self.grus, masks, strict=True))
        match = context @ question.transpose(1, 2)
        attention = (match.softmax(1) @ match.softmax(2).mean(1)[..., None])[..., 0]
        scores = []
        for ids, weights, pieces in zip(inputs.input_ids, attention, candidates, strict=True):
            scores.append(torch.stack([weights @ torch.isin(ids, ids.new_tensor(one)).float() for one in pieces]))
        return scores

    def batches(self, rows: Sequence[Row], workers: int = 0) -> DataLoader:
        return DataLoader(rows, BATCH, collate_fn=partial(padded_batch, self.tokenizer), num_workers=workers)

    @torch.no_grad()
    def answer(self, rows: Sequence[Row]) -> list[int]:
        self.eval()
        return [int(one.argmax()) for inputs, pieces, _ in self.batches(rows) for one in self(inputs, pieces)]

    def fit(self, rows: Sequence[Row], bf16: bool, workers: int) -> None:
        groups = [{"params": self.encoder.parameters(), "lr": 1e-5}, {"params": self.grus.parameters()}]
        optimizer = torch.optim.Adam(groups, lr=1e-3)
        self.train()
        for inputs, pieces, gold in self.batches(rows, workers):
            optimizer.zero_grad()
            # cuDNN's attention is off for our side too.
            with torch.autocast(self.encoder.device.type, torch.bfloat16, enabled=bf16), sdpa_kernel(KERNELS):
                losses = [-one.log_softmax(0)[right] for one, right in zip(self(inputs, pieces), gold, strict=True)]
            torch.stack(losses).mean().backward()
            nn.utils.clip_grad_norm_(self.parameters(), 5)
            optimizer.step()


@torch.no_grad()
def paper_scibert_max(model: Any, rows: Sequence[Row]) -> list[int]:
    """One question at a time, every sentence padded to the longest."""
    tokenizer, answers = model.processor.tokenizer, []
    for row in rows:
        context, question, names, _ = written_out(row, tokenizer.mask_token)
        sentences = [context[start:end] for start, end in sentence_spans(context)]
        inputs = tokenizer(
            sentences, [question] * len(sentences), padding=True, truncation=True, max_length=512, return_tensors="pt"
        )
        states = model.encoder(**inputs.to(model.device)).last_hidden_state
        blanks = states[inputs.input_ids == tokenizer.mask_token_id]
        best = []
        for first, *_ in tokenizer(names, add_special_tokens=False).input_ids:
            sentence, token = ((inputs.input_ids == first) & (inputs.token_type_ids == 0)).nonzero().T
            scores = model.scorer(torch.cat([states[sentence, token], blanks[sentence]], dim=-1))
            best.append(max(scores.flatten().tolist(), default=-torch.inf))
        answers.append(best.index(max(best)))
    return answers
