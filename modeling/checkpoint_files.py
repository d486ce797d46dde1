"""Finding a checkpoint's files, in a folder or on the hub, with short errors that give the remedy."""

import errno
import json
import logging
import os
import pickle
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict, Unpack, cast

from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_url, try_to_load_from_cache
from safetensors import SafetensorError
from transformers.utils import cached_file
from transformers.utils.logging import set_tqdm_hook

Location = str | os.PathLike[str]  # a folder or a hub id


class HubOptions(TypedDict, total=False):
    cache_dir: str
    force_download: bool
    local_files_only: bool
    revision: str | None
    subfolder: str
    token: bool | str


def hub_options(options: Mapping[str, object]) -> HubOptions:
    given = {name: options[name] for name in HubOptions.__annotations__ if options.get(name) is not None}
    return cast(HubOptions, given)


def find_config(name: Location, **hub: Unpack[HubOptions]) -> Path:
    """The checkpoint's config.json on this machine, downloaded if need be."""
    if os.path.isfile(name):
        raise ValueError(f"{name} is a file. Give the checkpoint's folder, the one that holds config.json.")
    check_connection(name, "config.json", hub)
    with load_errors(name):
        path = cached_file(name, "config.json", **hub)
    if path is not None:
        return Path(path)
    if Path(name, "checkpoints", "run.json").exists():
        raise ValueError(f"{name} holds a run that has not finished. Run the same `biomedqa train` command to resume.")
    if Path(name, "bert_config.json").exists():
        raise ValueError(f"{name} is a TensorFlow release. Give the same model's PyTorch release from the hub.")
    raise ValueError(f"{name} has no config.json, so it is not a checkpoint. Give a folder or a hub id that has one.")


def check_connection(name: Location, filename: str, hub: HubOptions) -> None:
    """With no network and nothing cached, fail now: a download would log retries for half a minute first."""
    if os.path.isdir(name) or constants.HF_HUB_OFFLINE or hub.get("local_files_only"):
        return
    name, revision = os.fspath(name), hub.get("revision")
    filename = Path(hub.get("subfolder", ""), filename).as_posix()
    try:
        if try_to_load_from_cache(name, filename, hub.get("cache_dir"), revision) is None:
            get_hf_file_metadata(hf_hub_url(name, filename, revision=revision), token=hub.get("token"))
    except Exception as error:
        # The download reports any other fault.
        if is_http_error(error, "ConnectError", "ConnectTimeout"):
            raise OSError(_not_cached(name, "the hub could not be reached")) from None


def is_http_error(error: Exception, *kinds: str) -> bool:
    # By name, because releases of huggingface_hub are built on different HTTP packages.
    return any(cls.__name__ in kinds for cls in type(error).__mro__)


def read_config(name: Location, **hub: Unpack[HubOptions]) -> dict[str, Any]:
    return _read_object(find_config(name, **hub))


def find_optional(name: Location, filename: str, **hub: Unpack[HubOptions]) -> Path | None:
    """One of the checkpoint's files on this machine, or None if it has no such file."""
    try:
        return Path(cached_file(name, filename, **hub))
    except OSError as error:
        # transformers reports a missing file itself. Any other fault comes with the hub client's error as its cause.
        if error.errno is None and isinstance(error.__cause__, errors.RemoteEntryNotFoundError | None):
            return None
        raise


def read_optional(name: Location, filename: str, **hub: Unpack[HubOptions]) -> dict[str, Any]:
    """One of the checkpoint's JSON files, or an empty dict if it has no such file."""
    path = find_optional(name, filename, **hub)
    return _read_object(path) if path else {}


def _read_object(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise ValueError(f"{path} is not valid JSON ({error}). Mend it, or copy or download it again.") from None
    if not isinstance(value, dict):
        raise ValueError(f"{path} does not hold a JSON object. Mend it, or copy or download it again.")
    return value


@contextmanager
def load_errors(name: Location) -> Iterator[None]:
    """Say in a line why a checkpoint could not be read."""
    try:
        yield
    except (SafetensorError, pickle.UnpicklingError, EOFError) as error:
        raise _damaged_weights(name) from error
    except RuntimeError as error:
        if "PytorchStreamReader" not in str(error):
            raise
        raise _damaged_weights(name) from error
    except OSError as error:
        # torch seeks to before the start of a .bin that was cut short.
        if error.errno == errno.EINVAL and error.filename is None:
            raise _damaged_weights(name) from error
        if message := _hub_message(os.fspath(name), error.__cause__):
            raise OSError(message) from None
        raise


def _damaged_weights(name: Location) -> ValueError:
    return ValueError(
        f"The weights of {name} are cut short, or are not plain tensors. Copy or download them again "
        "(in a git clone, run `git lfs pull`)."
    )


def _hub_message(name: str, cause: BaseException | None) -> str | None:
    if isinstance(cause, errors.GatedRepoError):
        return f"{name} is a gated model. Accept its terms on the hub, then run `hf auth login`."
    if isinstance(cause, errors.HFValidationError):
        return f"There is no folder {name}. Check the path, or give a hub id such as owner/name."
    if isinstance(cause, errors.RepositoryNotFoundError):
        return f"No folder or hub model is called {name}. Check the name; for a private model, run `hf auth login`."
    if isinstance(cause, errors.LocalEntryNotFoundError):
        if isinstance(cause.__cause__, errors.HfHubHTTPError):
            status = cause.__cause__.response.status_code
            return (
                f"{name} is not a folder, and the hub would not serve it (HTTP {status}). "
                "Check the name and your access (`hf auth login`), or try again later."
            )
        return _not_cached(name, "offline mode is on" if constants.HF_HUB_OFFLINE else "the hub could not be reached")
    return None


def _not_cached(name: str, obstacle: str) -> str:
    return (
        f"{name} is neither a folder nor in the download cache, and {obstacle}. Check the name and go online once, "
        "or copy a folder made with `biomedqa export` on a machine that is online."
    )


def _is_not_load_report(record: logging.LogRecord) -> bool:
    return "LOAD REPORT" not in record.getMessage()


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide the bars for reading and writing weights, and the load report, which callers check. Downloads still show."""

    def without_weight_bars(
        factory: Callable[..., object], args: tuple[object, ...], kwargs: dict[str, object]
    ) -> object:
        if kwargs.get("desc") in ("Loading weights", "Writing model shards"):
            kwargs = kwargs | {"disable": True}
        return previous(factory, args, kwargs) if previous else factory(*args, **kwargs)

    reporter = logging.getLogger("transformers.modeling_utils")
    outermost = _is_not_load_report not in reporter.filters
    reporter.addFilter(_is_not_load_report)
    previous = set_tqdm_hook(without_weight_bars)
    try:
        yield
    finally:
        set_tqdm_hook(previous)
        if outermost:
            reporter.removeFilter(_is_not_load_report)
