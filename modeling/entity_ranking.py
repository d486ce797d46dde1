"""The score of a generated candidate: the F1 of the entities that it names against the exact answer."""

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

from .checkpoint_files import load_errors, quiet_transformers
from .exact_answers import ExactAnswer, mentions_of

Span = tuple[int, int]


@lru_cache(maxsize=1)
def _load_recogniser(name: str) -> Any:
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


def recognise(texts: Sequence[str], recogniser: Any) -> list[list[Span]]:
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
