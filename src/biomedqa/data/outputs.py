"""Writing results without losing work: inputs and models are never written over, and an edited file is kept."""

import filecmp
import hashlib
import json
import logging
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO, Any, Literal

from huggingface_hub import constants

from .exports import read_documents
from .files import PathLike, atomic_write, open_binary, read_json, stored_hash, suffix
from .tables import column_key

logger = logging.getLogger(__name__)

Kind = Literal["answers", "questions"]

_RECEIPT_VERSION = 1
_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".ckpt", ".h5", ".msgpack", ".onnx", ".gguf")
_MODEL_FILE = re.compile(
    r"(.*config|tokenizer|vocab|.*tokens.*|history|.*\.index)\.json|(vocab|merges)\.txt|.*\.(py|model)|readme\.md|dev\.png"
)
_EXPORT_SUFFIXES = (".nbib", ".medline", ".ris", ".xml", ".nxml", ".pubtator", ".bioc", ".enw", ".bib", ".ciw", ".pdf")
_QUESTION_FIELDS = {"question", "questions", "body", "context", "entitieslist", "abstracts", "paragraphs", "qid"}


def check_output(output: PathLike, inputs: Iterable[PathLike] = (), kind: Kind = "answers") -> None:
    """Refuse an output that would replace an input, a model's file, an export or a question file."""
    if os.path.isdir(output):
        raise ValueError(f"{output} is a folder. Give a file's name.")
    if os.path.exists(output) and any(os.path.exists(path) and os.path.samefile(path, output) for path in inputs):
        raise ValueError(f"{output} is also an input. Write to another file.")
    target = Path(output).resolve()
    if _belongs_to_model(Path(output)) or _belongs_to_model(target):
        raise ValueError(f"{output} belongs to a model. Write to another file.")
    # A table of ours stays ours, whatever columns a person has since added or taken out.
    if target.is_file() and _receipt(target).get("kind") != kind and (what := _input_kind(target)):
        raise ValueError(f"{output} is {what}, and is never written over. Write to another file.")


@contextmanager
def write_output(
    path: PathLike | None, mode: str = "w", newline: str | None = None, kind: Kind = "answers"
) -> Iterator[IO[Any]]:
    """As `atomic_write`, but a file there that is not as we wrote it is kept beside it. None is standard output."""
    if path is None:
        yield sys.stdout
        return
    check_output(path, kind=kind)
    with atomic_write(path, mode, newline=newline, replace=partial(_replace, kind=kind)) as file:
        yield file


def _replace(new: Path, target: Path, kind: Kind) -> None:
    written = stored_hash(new)
    if target.exists() and target.stat().st_size:
        last_written = _receipt(target).get("sha256")
        if stored_hash(target) not in (written, last_written):
            why = "has been edited" if last_written else "was already there"
            logger.warning("%s %s, so it is kept as %s.", target.name, why, keep_copy(target))
    new.replace(target)
    # With no receipt, the next run only keeps a copy that it need not have.
    with suppress(ValueError), atomic_write(_receipt_path(target)) as file:
        json.dump({"version": _RECEIPT_VERSION, "kind": kind, "sha256": written}, file)


def keep_copy(path: PathLike) -> Path:
    """Copy table.csv to table.kept-1.csv, or to the first such name that is free or holds that copy already."""
    target = Path(path)
    ending = "".join(target.suffixes[-2:]) if target.suffix.lower() == ".gz" else target.suffix
    names = (target.with_name(f"{target.name.removesuffix(ending)}.kept-{number}{ending}") for number in count(1))
    kept = next(
        name for name in names if not os.path.lexists(name) or name.is_file() and filecmp.cmp(name, target, False)
    )
    if not kept.exists():
        with open(target, "rb") as old, atomic_write(kept.with_suffix(".tmp"), "wb") as new:
            shutil.copyfileobj(old, new)
        kept.with_suffix(".tmp").replace(kept)
    return kept


def _receipt_path(target: Path) -> Path:
    """The hash of each output is noted in the Hugging Face cache, to leave the user's folder as it is."""
    return Path(constants.HF_ASSETS_CACHE, "biomedqa", "outputs", hashlib.sha256(bytes(target)).hexdigest())


def _receipt(target: Path) -> dict[str, object]:
    with suppress(ValueError):
        receipt = read_json(_receipt_path(target))
        if isinstance(receipt, dict) and receipt.get("version") == _RECEIPT_VERSION:
            return receipt
    return {}


def _belongs_to_model(path: Path) -> bool:
    """A model's folder may hold results too, but under no name that transformers reads."""
    if path.is_file() and path.suffix.lower() in _WEIGHTS:
        return True
    if _MODEL_FILE.fullmatch(path.name.lower()):
        marks = ("tokenizer_config.json", "*.safetensors", "pytorch_model*.bin")
        return any(any(path.parent.glob(mark)) for mark in marks) or '"model_type"' in _head(path)
    return False


def _head(path: Path) -> str:
    """A spreadsheet may have saved the file in any encoding. The names of fields are ASCII."""
    with suppress(ValueError), open_binary(path) as file:
        return file.read(1 << 16).decode("ascii", errors="ignore").replace("\0", "").strip()
    return ""


def _input_kind(path: Path) -> str:
    """What a file is, if its content shows it to be input. Empty for results, and for anything unknown."""
    head = _head(path)
    lines = [line for line in head.splitlines() if line.strip()]
    if head.startswith(("{", "[")):
        names = re.findall(r'"(\w+)"\s*:', head)
    else:
        names = re.split(r"[,;\t|\n]", "\n".join(lines[:5])) if suffix(path) in (".csv", ".tsv", ".tab") else []
    fields = set(map(column_key, names))
    if {"answer", "score"} <= fields or "checks" in fields or "biomedqa-corrections" in head[:100]:
        return ""
    if "idealanswer" in fields and "body" not in fields:
        return ""
    if fields & _QUESTION_FIELDS or 2 * sum("?" in line for line in lines) > len(lines) and head[0] != "<":
        return "a question file"
    if head and suffix(path) in _EXPORT_SUFFIXES:
        return "an export"
    with suppress(ValueError), closing(read_documents(path)) as papers:  # type: ignore[type-var]
        # Any text reads as one paper, so a .txt file must also show where the paper is from.
        paper = next(papers, None)
        if paper and (paper.pmid or paper.doi or paper.year or paper.mentions or paper.abstract and fields):
            return "an export"
    return ""
