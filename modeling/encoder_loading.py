"""Loading a pretrained encoder and its tokenizer."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer
from transformers.utils import cached_file


@dataclass(frozen=True)
class LoadedEncoder:
    network: Any
    tokenizer: Any
    max_length: int
    # Weights that the checkpoint lacked: only ever those of a task head.
    new_weights: list[str]
    provenance: dict[str, Any]


def load_encoder(name: str, auto_class: Any, revision: str | None = None) -> LoadedEncoder:
    network, report = auto_class.from_pretrained(name, revision=revision, dtype=torch.float32, output_loading_info=True)
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    # RoBERTa numbers its positions from after the padding id.
    positions = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    skipped = 0 if getattr(positions, "padding_idx", None) is None else network.config.pad_token_id + 1
    if Path(name).is_dir():
        provenance = {"base_model": Path(name).resolve().name, "base_revision": None}
    else:
        provenance = {
            "base_model": name,
            "base_revision": Path(cached_file(name, "config.json", revision=revision)).parent.name,
        }
    new_weights = sorted(key for key in report["missing_keys"] if "pooler" not in key)
    return LoadedEncoder(network, tokenizer, network.config.max_position_embeddings - skipped, new_weights, provenance)
