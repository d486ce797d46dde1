"""Pushing to the hub. A new repository is private unless the caller says otherwise."""

import logging
import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from huggingface_hub import CommitInfo, CommitOperationAdd, CommitOperationDelete, HfApi, errors
from huggingface_hub.utils import validate_repo_id

from .checkpoint_files import HubOptions, is_http_error

if TYPE_CHECKING:
    from transformers import PreTrainedModel

logger = logging.getLogger(__name__)

_WEIGHTS = re.compile(r"model(-\d{5}-of-\d{5})?\.safetensors(\.index\.json)?")


class Cards:
    """The hook for model cards. This one writes none; the biomedqa package puts its own in `Publishable.cards`."""

    def describe_base(self, name: str, hub: HubOptions) -> dict[str, str]:
        """What a card will need to know about a pretrained model that was just loaded."""
        return {}

    def save(self, model: "PreTrainedModel", folder: Path) -> None:
        """Write the card of a model that was just saved in the folder."""

    def address(self, folder: Path, api: HfApi, repo_id: str, revision: str | None, tags: Sequence[str]) -> None:
        """Rewrite the folder's card for the repository that it is about to be pushed to."""


class Publishable:
    """Goes before transformers' own class among the bases of a model, a config or a processor."""

    cards: ClassVar[Cards] = Cards()

    def push_to_hub(self: Any, repo_id: str, *, max_shard_size: int | str = "50GB", **options: Any) -> CommitInfo:
        """Publish what `save_pretrained` writes. The options are those of `push_folder`."""
        with tempfile.TemporaryDirectory() as folder:
            self.save_pretrained(folder, max_shard_size=max_shard_size)
            return push_folder(Path(folder), repo_id, **options)


def outdated_weights(old: Collection[str], new: Collection[str]) -> list[str]:
    """The earlier weight files that new ones replace. Beside shards, an old single file is the one that would load."""
    if not any(map(_WEIGHTS.fullmatch, new)):
        return []
    return [name for name in old if _WEIGHTS.fullmatch(name) and name not in new]


def check_repo_id(repo_id: str) -> None:
    try:
        validate_repo_id(repo_id)
    except errors.HFValidationError:
        raise ValueError(
            f"{repo_id!r} is not a hub id. Give owner/name, in letters, digits, '-', '_' and '.'."
        ) from None


def create_repository(repo_id: str, private: bool | None = None, token: bool | str | None = None) -> str:
    """Make the repository if it is new, and return its full id. An existing one keeps its visibility."""
    check_repo_id(repo_id)
    api = HfApi(token=token)
    with _push_errors(repo_id):
        repo_id = api.create_repo(repo_id, private=private is not False, exist_ok=True).repo_id
        is_private = api.model_info(repo_id).private
    if private and is_private is False:
        raise ValueError(f"{repo_id} exists and is public. Make it private in its settings, or choose another name.")
    if is_private and private is False:
        logger.warning("%s exists and stays private. Its settings on the hub can make it public.", repo_id)
    elif is_private is False and private is None:
        logger.warning("%s exists and is public, so anyone can download this model.", repo_id)
    return repo_id


def push_folder(
    folder: Path,
    repo_id: str,
    *,
    private: bool | None = None,
    token: bool | str | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    commit_message: str | None = None,
    commit_description: str | None = None,
    tags: list[str] | str | None = None,
) -> CommitInfo:
    """Upload a freshly saved folder in one commit, and return that commit."""
    repo_id = create_repository(repo_id, private, token)
    files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    api = HfApi(token=token)
    with _push_errors(repo_id):
        if revision and not create_pr and not revision.startswith("refs/"):
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        Publishable.cards.address(folder, api, repo_id, revision, [tags] if isinstance(tags, str) else tags or [])
        published = [file.rfilename for file in api.model_info(repo_id, revision=revision).siblings or []]
        return api.create_commit(
            repo_id,
            [
                *(CommitOperationAdd(name, path) for name, path in files.items()),
                *map(CommitOperationDelete, outdated_weights(published, files)),
            ],
            commit_message=commit_message or "Upload with biomedqa",
            commit_description=commit_description,
            revision=revision,
            create_pr=create_pr,
        )


@contextmanager
def _push_errors(repo_id: str) -> Iterator[None]:
    try:
        yield
    except errors.OfflineModeIsEnabled:
        raise OSError(f"Can't push to {repo_id} in offline mode. Unset HF_HUB_OFFLINE.") from None
    except errors.HfHubHTTPError as error:
        if error.response.status_code not in (401, 403):
            raise
        raise OSError(
            f"The hub refused the push to {repo_id}. Run `hf auth login` with a token that may write there."
        ) from None
    except Exception as error:
        if not is_http_error(error, "TransportError"):
            raise
        raise OSError(f"The connection to the hub failed while pushing {repo_id}. Go online and push again.") from None
