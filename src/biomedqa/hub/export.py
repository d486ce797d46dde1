"""From a run, a starter or a hub model to one self-contained folder, here or on the hub."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo

from ..data.files import open_text, saving
from ..modeling.base import ReaderModel
from ..modeling.checkpoint_files import Location
from ..modeling.publishing import check_repo_id, push_folder
from .card_files import is_generated
from .loading import checkpoint_task, load_pipeline, locate


def export(checkpoint: Location, output: Location, task: str | None = None) -> None:
    """The output must be new or empty, and appears whole or not at all."""
    target = Path(output).expanduser().resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise ValueError(f"{output} exists and is not an empty folder. Choose another name, or delete it.")
    model = load_pipeline(checkpoint, task, device="cpu").model
    with saving(output):
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}.") as scratch:
            # A folder inside it has the usual permissions; a temporary one is its owner's alone.
            folder = Path(scratch, "model")
            _write(model, checkpoint, folder)
            if not target.exists():
                folder.rename(target)
            else:
                # Replacing the folder would strand a shell that is in it. config.json makes it a model, so goes last.
                for path in sorted(folder.iterdir(), key=lambda path: path.name == "config.json"):
                    shutil.move(path, target)


def push(checkpoint: Location, repo_id: str, task: str | None = None, **options: Any) -> CommitInfo:
    """Publish the folder that `export` writes, and return the commit. The options are those of `push_folder`."""
    check_repo_id(repo_id)
    model = load_pipeline(checkpoint, task, device="cpu").model
    with tempfile.TemporaryDirectory() as folder:
        with saving(tempfile.gettempdir()):
            _write(model, checkpoint, Path(folder))
        return push_folder(Path(folder), repo_id, **options)


def _write(model: ReaderModel, checkpoint: Location, folder: Path) -> None:
    model.save_pretrained(folder)
    # What the author added to a run's card, such as a licence, goes with the model.
    card = Path(locate(checkpoint), "README.md")
    if card.is_file():
        with open_text(card) as file:
            text = file.read()
        # A SQuAD checkpoint's card describes another model.
        if checkpoint_task(checkpoint) and not is_generated(text):
            (folder / card.name).write_text(text, encoding="utf-8", newline="\n")
