"""Running a frozen encoder once, for models whose `extract` gives all that their head reads."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate.utils import send_to_device
from datasets import Dataset

from ..modeling.base import ReaderModel
from ..modeling.cloze import candidate_mask
from ..modeling.windows import joined
from ..runtime.cpu_kernels import cpu_kernels

_BATCH = 32


def cache_rows(model: ReaderModel, dataset: Dataset, folder: Path, half: torch.dtype | None) -> Dataset:
    """The head's input for each question, memory-mapped in `folder`."""

    @torch.no_grad()
    def extract(saved: list[str]) -> dict[str, list[Any]]:
        batch = send_to_device(model.processor(list(map(json.loads, saved)), with_labels=True), model.device)
        labels, mask = batch.pop("labels"), batch.pop("candidate_mask")
        with torch.autocast(model.device.type, half, enabled=half is not None), cpu_kernels(model.device):
            found = model.eval().extract(**batch)
        rows, slots = found["rows"].half().cpu().numpy(), found["row_slot"].cpu().numpy()
        question, candidate = np.divmod(slots, mask.shape[1])
        return {
            "rows": [rows[question == index].tobytes() for index in range(len(saved))],
            "candidates": [candidate[question == index].tolist() for index in range(len(saved))],
            "label": labels.tolist(),
        }

    # One question's rows stand for the encoder's weights, which an earlier stage may have changed.
    key = hashlib.sha256(extract(dataset[:1]["row"])["rows"][0] + dataset._fingerprint.encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    return dataset.map(
        extract,
        input_columns="row",
        remove_columns="row",
        batched=True,
        batch_size=_BATCH,
        writer_batch_size=_BATCH,
        cache_file_name=str(folder / f"{key}.arrow"),
        new_fingerprint=key,
        desc="Running the frozen encoder",
    )


def collate_cached(items: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
    mask = candidate_mask([max(item["candidates"]) + 1 for item in items])
    return {
        "rows": joined(
            [np.frombuffer(item["rows"], np.float16).reshape(len(item["candidates"]), -1) for item in items]
        ).float(),
        "row_slot": joined([np.add(item["candidates"], index * mask.shape[1]) for index, item in enumerate(items)]),
        "candidate_mask": mask,
        "labels": torch.tensor([item["label"] for item in items]),
    }
