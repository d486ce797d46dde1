"""Rows that are not yet in a file of our layout: on the hub, in a `Dataset`, or under other column names."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from huggingface_hub import cached_assets_path, hf_hub_download

from .files import PathLike, atomic_write, suffix
from .flat_rows import ROW_SUFFIXES, Row, read_flat_rows

_BIOMRC = re.compile(r"biomrc:(large|small|tiny):([AB]):(train|val|test)")
_HUB = re.compile(r"hub:(?P<name>[\w.-]+/[\w.-]+)(?::(?P<config>[^:]+))?:(?P<split>\w+(?:\[[^\]]*\])?)")


def column_mapping(pairs: Sequence[str]) -> dict[str, str]:
    """From "question=query,context=passage": each of our names, and the data's."""
    split = [pair.split("=") for text in pairs for pair in text.split(",")]
    if not all(len(pair) == 2 and all(map(str.strip, pair)) for pair in split):
        raise ValueError("Name columns as OURS=YOURS, as in question=query,context=passage.")
    return {ours.strip(): theirs.strip() for ours, theirs in split}


def local_path(name: PathLike, columns: Sequence[str] = ()) -> str:
    """A file that holds these rows under our column names. It is `name` itself wherever that will do."""
    name = str(name)
    if name.startswith("biomrc:"):
        name = _biomrc(name)
    elif name.startswith("hub:"):
        name = _from_hub(name)
    if not columns or suffix(name) not in (*ROW_SUFFIXES, ".json"):
        return name
    return stored_rows(read_flat_rows(name, column_mapping(columns)), Path(name).name.partition(".")[0])


def stored_rows(rows: Iterable[Row | Mapping[str, object]], name: str) -> str:
    """The rows as JSON Lines in the Hugging Face cache, in a folder that is named for their content."""
    folder, digest = cached_assets_path("biomedqa", "rows"), hashlib.sha256()
    draft = folder / f"{os.getpid()}.jsonl"
    with atomic_write(draft, newline="\n") as file:
        for number, row in enumerate(rows, 1):
            if isinstance(row, ValueError):
                raise ValueError(f"{name}, row {number}: {row}")
            line = json.dumps(row, default=str) + "\n"
            digest.update(line.encode())
            file.write(line)
    (folder := folder / digest.hexdigest()[:16]).mkdir(exist_ok=True)
    return str(draft.replace(folder / f"{name}.jsonl"))


def dataset_file(dataset: Iterable[Mapping[str, object]], name: str) -> str:
    """A `datasets.Dataset`, with its class labels as their names."""
    features = getattr(dataset, "features", None) or {}
    labels = {column: feature.names for column, feature in features.items() if hasattr(feature, "int2str")}

    def named(row: Mapping[str, object]) -> Mapping[str, object]:
        given = {column: row[column] for column in labels}
        return {
            **row,
            **{key: labels[key][at] if isinstance(at, int) and at >= 0 else None for key, at in given.items()},
        }

    return stored_rows(map(named, dataset.with_format(None) if hasattr(dataset, "with_format") else dataset), name)


def _from_hub(name: str) -> str:
    from datasets import load_dataset  # slow to import

    if not (given := _HUB.fullmatch(name)):
        raise ValueError(f"{name}: write hub:OWNER/NAME:CONFIG:SPLIT, as in hub:qiaojin/PubMedQA:pqa_labeled:train.")
    dataset = load_dataset(given["name"], given["config"], split=given["split"])
    return dataset_file(dataset, re.sub(r"\W+", "-", name.removeprefix("hub:")).strip("-"))


def _biomrc(name: str) -> str:
    match = _BIOMRC.fullmatch(name)
    if not match or match[1] == "tiny" and match[3] != "test":
        raise ValueError(f"{name}: write biomrc:SIZE:SETTING:SPLIT, as in biomrc:small:A:val or biomrc:tiny:B:test.")
    size, setting, split = match.groups()
    stem = {"large": split, "small": f"{split}_small", "tiny": "tiny"}[size] + ("_B" if setting == "B" else "")
    return hf_hub_download("nlpaueb/biomrc", f"data/biomrc_{size}/dataset_{stem}.jsonl.gz", repo_type="dataset")
