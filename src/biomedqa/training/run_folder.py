"""A run's output folder: keeping other runs out of it, and finding and deleting the run's own working files."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..data.files import atomic_write, read_json, writing
from ..runtime.sharding import from_main_process, is_main_process
from .description import Stage

WORK = "checkpoints"
CACHE = "stage-cache"
# Written last, so it marks a run as finished.
HISTORY = "history.json"

# Version 1 was a bare list of stages, without their `contents`.
_RECORD_VERSION = 2
_STAGE_FOLDER = re.compile(rf"stage-\d+|{CACHE}")
_WORKING_FILE = re.compile(
    r"model\.safetensors|(optimizer|scheduler|scaler)\.pt|rng_state(_\d+)?\.pth|done\.json|[0-9a-f]{16}\.arrow|\.tmp\w{6}"
)
_STATE = "trainer_state.json"


@contextmanager
def claim(output: Path, stages: Sequence[Stage], defaults: Mapping[str, object]) -> Iterator[None]:
    """Hold a folder that is new, or that holds this very run. The system releases it if the process is killed."""
    with ExitStack() as held:
        refusal = None
        if is_main_process():
            try:
                _check_no_other_files(output)
                with writing(output / WORK / "run.lock"):
                    held.enter_context(FileLock(output / WORK / "run.lock", timeout=0))
                _check_same_run(output, stages, defaults)
            except Timeout:
                refusal = f"Another run is training in {output}. Wait for it, or choose another --output."
            except ValueError as error:
                refusal = str(error)
        if refusal := from_main_process(refusal):
            raise ValueError(refusal)
        yield


def _check_no_other_files(output: Path) -> None:
    if output.is_file():
        raise ValueError(f"{output} is a file. Give a folder as --output.")
    others = [path for path in output.glob("*") if path.name not in (WORK, "members")]
    others += [path for path in (output / WORK).glob("*") if _STAGE_FOLDER.fullmatch(path.name)]
    if others and not (output / WORK / "run.json").exists():
        raise ValueError(f"{output} is not empty, and holds no run to resume. Choose another --output.")


def _check_same_run(output: Path, stages: Sequence[Stage], defaults: Mapping[str, object]) -> None:
    path = output / WORK / "run.json"
    # A run that failed before its first checkpoint has nothing to lose.
    if not path.exists() or not ((output / HISTORY).exists() or any(output.rglob("*.safetensors"))):
        write_json(path, {"version": _RECORD_VERSION, "stages": stages})
        return
    record = read_json(path)
    if isinstance(record, dict) and record.get("version") != _RECORD_VERSION:
        raise ValueError(f"{output} holds a run of a newer biomedqa. Upgrade, or choose another --output.")
    earlier: list[Stage] = record if isinstance(record, list) else record["stages"]
    changed = set() if len(earlier) == len(stages) else {"stages"}
    unrecorded = set()
    for before, now in zip(earlier, stages, strict=False):
        if "contents" not in before:
            # Only a hub id, which has a slash, is more than a file's base name.
            unrecorded |= {key for key in now["contents"] if "/" not in str(now["settings"][key])}
            now = Stage(settings=now["settings"], train=now["train"], dev=now["dev"])
        old, new = _identity(before), _identity(now)
        changed |= {key for key in old | new if old.get(key, defaults.get(key)) != new.get(key)}
    if changed:
        raise ValueError(
            f"{output} holds a run with other settings or data ({', '.join(sorted(changed))}). "
            "Choose another --output, or delete that folder."
        )
    if unrecorded:
        raise ValueError(
            f"{output} holds a run of biomedqa 0.1.0, which did not record the content of its "
            f"{', '.join(sorted(unrecorded))}, so this may be another run. A finished model there still loads. "
            "To train, choose another --output."
        )


def _identity(stage: Stage) -> dict[str, object]:
    """Files count by their content, so they can be moved and renamed."""
    data = {"train": [file["sha256"] for file in stage["train"]], "dev": [file["sha256"] for file in stage["dev"]]}
    return {**stage["settings"], **stage.get("contents", {}), **data}


def write_json(path: Path, value: object) -> None:
    with atomic_write(path) as file:
        json.dump(value, file, indent=1)


def checkpoints(stage_folder: Path) -> list[Path]:
    """Trainer's checkpoints, newest first."""
    folders = [path for path in stage_folder.glob("*") if re.fullmatch(r"checkpoint-\d+", path.name)]
    return sorted(folders, key=lambda path: -int(path.name.removeprefix("checkpoint-")))


def last_checkpoint(stage_folder: Path) -> str | None:
    """The newest one that was written to the end. Trainer writes its state file last."""
    for folder in checkpoints(stage_folder):
        with suppress(ValueError):
            read_json(folder / _STATE)
            return str(folder)
    return None


def delete_working_files(folders: Iterable[Path]) -> None:
    """Whatever else a person has put in these folders stays."""
    for folder in folders:
        (folder / _STATE).unlink(missing_ok=True)
        for path in folder.glob("*"):
            if _WORKING_FILE.fullmatch(path.name):
                path.unlink()
        with suppress(OSError):
            folder.rmdir()


def clean_up(output: Path, stage_count: int) -> None:
    stages = [output / WORK / f"stage-{number}" for number in range(1, stage_count + 1)]
    delete_working_files([*(path for stage in stages for path in checkpoints(stage)), *stages, output / WORK / CACHE])
