"""A model's README.md: written when the model is saved, kept if a person edited it, and addressed when it is pushed."""

import hashlib
import logging
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import yaml
from huggingface_hub import HfApi, ModelCard

from ..modeling.base import ReaderModel
from ..modeling.checkpoint_files import HubOptions, check_connection, find_optional
from ..modeling.publishing import Cards
from .cards import THIS_FOLDER, licence_sentence, render_card

logger = logging.getLogger(__name__)

CARD_NAME = "README.md"
_OUR_METADATA = ("base_model", "base_model_relation", "model-index")
# A checksum at the end of a card tells whether it was edited.
_SEAL = re.compile(r"\n<!-- biomedqa card (\w+):.*-->\n\Z")


class CardFiles(Cards):
    def describe_base(self, name: str, hub: HubOptions) -> dict[str, str]:
        """The licence that the base model's own card states, if that card can be had."""
        try:
            check_connection(name, CARD_NAME, hub)
            path = find_optional(name, CARD_NAME, **hub)
            licence = path and _parsed(path.read_text(encoding="utf-8-sig")).data.get("license")
        except (OSError, ValueError):
            return {}
        return {"base_licence": ", ".join(licence) if isinstance(licence, list) else str(licence)} if licence else {}

    def save(self, model: ReaderModel, folder: Path) -> None:
        path = folder / CARD_NAME
        if path.exists() and not is_generated(path.read_text(encoding="utf-8", errors="replace")):
            logger.warning("%s holds text that biomedqa did not write, so it is kept. Delete it for a new card.", path)
            return
        run = model.config.provenance
        if run.get("base_revision") and "base_licence" not in run:
            run |= self.describe_base(run["base_model"], {"revision": run["base_revision"]})
        path.write_text(_sealed(render_card(model.config)), encoding="utf-8", newline="\n")

    def address(self, folder: Path, api: HfApi, repo_id: str, revision: str | None, tags: Sequence[str]) -> None:
        path = folder / CARD_NAME
        if not path.exists():
            return
        card, published = path.read_text(encoding="utf-8"), _published_card(api, repo_id, revision)
        path.write_text(_addressed(card, repo_id, tags, published), encoding="utf-8", newline="\n")
        if is_generated(card) and published.split("---", 2)[-1].strip() and not is_generated(published):
            logger.warning("The card of %s was edited there. Its text is replaced, and stays in the history.", repo_id)


def is_generated(card: str) -> bool:
    """Whether a card may be replaced with no loss: it is as we wrote it, or it is the stock Trainer's blank form."""
    return card == _sealed(_SEAL.sub("", card)) or card.count("More information needed") >= 3


def _sealed(card: str) -> str:
    digest = hashlib.sha256(card.encode()).hexdigest()[:12]
    return f"{card}\n<!-- biomedqa card {digest}: saving a model replaces this file unless it has been edited. -->\n"


def _parsed(card: str) -> ModelCard:
    try:
        return ModelCard(
            card if card.lstrip().startswith("---") else f"---\n{{}}\n---\n{card}", ignore_metadata_errors=True
        )
    except yaml.YAMLError as error:
        raise ValueError(f"The header of README.md is not valid YAML. Mend it, or delete the file. {error}") from None


def _published_card(api: HfApi, repo_id: str, revision: str | None) -> str:
    if not api.file_exists(repo_id, CARD_NAME, revision=revision):
        return ""
    with tempfile.TemporaryDirectory() as cache:
        path = api.hf_hub_download(repo_id, CARD_NAME, revision=revision, cache_dir=cache)
        return Path(path).read_text(encoding="utf-8-sig", errors="replace")


def _addressed(card: str, repo_id: str, tags: Sequence[str], published: str) -> str:
    """The card as it reads in a repository. Metadata that was added or chosen on the hub stays."""
    text = card.replace(THIS_FOLDER, f'model = "{repo_id}"')
    parsed, earlier = _parsed(text), _parsed(published).data.to_dict()
    own = parsed.data.to_dict()
    added = {key: value for key, value in earlier.items() if key not in (*own, *_OUR_METADATA)}
    # A generated header repeats the base model's licence. One that the published text doesn't name was a choice.
    if is_generated(card) and "license" in earlier and licence_sentence(str(earlier["license"])) not in published:
        added["license"] = earlier["license"]
    if tags:
        added["tags"] = list(dict.fromkeys([*own.get("tags", []), *tags]))
    if added:
        for key, value in added.items():
            parsed.data[key] = value
        text = str(parsed)
    return _sealed(_SEAL.sub("", text)) if is_generated(card) else text
