"""Fit the low-rank update of the cross-encoder of `ask` on BioASQ 1B-7B. Run ask_fit_confidence.py afterwards.

python benchmarks/ask_fit_relevance.py

It learns to tell the sentences that search finds in a question's own articles from those that it finds without them.
"""

import random
from typing import NamedTuple

import torch
from ask_corpus import among_abstracts, edition, holds_answer, own_articles, snippet_articles
from safetensors.torch import save_file
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from biomedqa.data.bioasq import BioASQQuestion
from biomedqa.data.overlap import drop_overlap
from biomedqa.literature import Literature
from biomedqa.literature.cross_encoder import UPDATE, CrossEncoder
from biomedqa.literature.literature import PASSAGES
from biomedqa.literature.questions import make_question
from biomedqa.runtime.cpu_kernels import cpu_kernels, has_fast_bf16
from biomedqa.training.parameters import add_low_rank, merge_low_rank, trainable_names

CORPORA = ((1, 2, 3), (4, 5), (6, 7))  # editions that are searched together, and give each other near misses
RANK, RATE, BATCH = 16, 1e-3, 32
OWN, NEAR_MISSES = 5, 7  # sentences drawn for a question
WITHOUT_ANSWER = 0.7  # the label of an own sentence that lacks the exact answer, where another holds it


class Pair(NamedTuple):
    question: str
    sentence: str
    words: float
    label: float


def searched(literature: Literature, gold: BioASQQuestion) -> tuple[list[Pair], list[Pair]]:
    question, articles = make_question(gold.body, gold.type), own_articles(gold)
    own = {one.text: words for one, words in literature.search(question, PASSAGES)[1] if one.paper.id in articles}
    holding = {text for text in own if holds_answer(gold, text)} or set(own)
    others = [(one.text, words) for one, words in literature.search(question, PASSAGES, articles)[1]]
    misses = [
        Pair(gold.body, text, words, 0) for text, words in others if not (text in own or holds_answer(gold, text))
    ]
    hits = [Pair(gold.body, text, words, 1 if text in holding else WITHOUT_ANSWER) for text, words in own.items()]
    return hits, misses[: 2 * NEAR_MISSES]


def batches(found: list[tuple[list[Pair], list[Pair]]], rng: random.Random) -> list[list[Pair]]:
    """One pass, in batches of like length."""
    pairs = []
    for hits, misses in found:
        pairs += rng.sample(hits, min(OWN, len(hits))) + rng.sample(misses, min(NEAR_MISSES, len(misses)))
    pairs.sort(key=lambda pair: len(pair.question + pair.sentence) + rng.uniform(0, 20))
    grouped = [pairs[at : at + BATCH] for at in range(0, len(pairs), BATCH)]
    return rng.sample(grouped, len(grouped))


def fit(steps: list[list[Pair]]) -> dict[str, torch.Tensor]:
    scorer = CrossEncoder(device="cpu", updated=False)
    model = torch.nn.ModuleDict({"encoder": scorer.model}).requires_grad_(False)
    add_low_rank(model, RANK)
    # Trained beside the word-match score, so that the model learns what that can't tell.
    mix = torch.tensor([0.4, 0.3, -1.1], requires_grad=True)
    groups = [{"params": [one for one in model.parameters() if one.requires_grad]}, {"params": [mix], "lr": 3e-3}]
    optimiser = torch.optim.AdamW(groups, lr=RATE, weight_decay=0)
    schedule = get_linear_schedule_with_warmup(optimiser, 30, len(steps))
    for batch in tqdm(steps):
        questions, sentences, words, labels = map(list, zip(*batch, strict=True))
        inputs = scorer.tokenizer(
            questions, sentences, padding=True, pad_to_multiple_of=8, truncation=True, max_length=128
        ).convert_to_tensors("pt")
        with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bf16()), cpu_kernels(scorer.model.device):
            logits = scorer.model(**inputs).logits[:, 0].float()
        log_odds = mix[0] * torch.tensor(words) + mix[1] * logits + mix[2]
        torch.nn.functional.binary_cross_entropy_with_logits(log_odds, torch.tensor(labels).float()).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    return merge_low_rank(model, trainable_names(model))


def main() -> None:
    torch.manual_seed(0)
    rng, found = random.Random(0), []
    held_out = edition(8) + edition(9)
    for numbers in CORPORA:
        questions = [question for number in numbers for question in edition(number)]
        literature = Literature(among_abstracts(snippet_articles(questions)))
        kept, _ = drop_overlap(questions, held_out)
        found += [searched(literature, gold) for gold in tqdm(kept)]
    tensors = fit(batches(found, rng))
    save_file({name.removeprefix("encoder."): one.detach().half() for name, one in tensors.items()}, UPDATE)


if __name__ == "__main__":
    main()
