"""Loading a pretrained encoder as this field publishes them. Every weight loads, or the error says which did not."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import CONFIG_MAPPING

from .checkpoint_files import find_config, load_errors, quiet_transformers, read_config
from .tokenizer_loading import load_tokenizer

# For an encoder with relative positions, whose config sets no limit.
_USUAL_LENGTH = 512


@dataclass(frozen=True)
class LoadedEncoder:
    network: Any
    tokenizer: Any
    max_length: int
    # Weights that the checkpoint lacked: only ever those of a task head.
    new_weights: list[str]
    provenance: dict[str, Any]


def load_encoder(
    name: str, auto_class: Any, revision: str | None = None, lower_case: bool | None = None, **hub: Any
) -> LoadedEncoder:
    name = os.path.expanduser(name)
    folder = find_config(name, revision=revision, **hub).parent
    if os.path.isdir(name):
        provenance = {"base_model": Path(name).resolve().name, "base_revision": None}
    else:
        # The cache files a download under its commit. Pinning that keeps config, weights and tokenizer together.
        hub["revision"] = folder.parts[-1 - len(Path(hub.get("subfolder", "")).parts)]
        provenance = {"base_model": name, "base_revision": hub["revision"]}
    config = _encoder_config(name, read_config(folder))
    if type(config) not in auto_class._model_mapping:
        raise ValueError(f"{name} is a {config.model_type} model, and this reader needs one for {auto_class.__name__}.")
    with load_errors(name), quiet_transformers():
        # Even for a pinned commit, transformers asks the hub about tokenizers, and stalls where it can't be reached.
        cached = all((folder / filename).exists() for filename in ("tokenizer.json", "tokenizer_config.json"))
        cached &= not hub.get("force_download")
        tokenizer = load_tokenizer(name, config, lower_case, **hub | ({"local_files_only": True} if cached else {}))
        network, new_weights = _load_network(name, auto_class, config, hub)
    rows = network.get_input_embeddings().num_embeddings
    # A spare special token, such as a mask token that the model never had, is not read from users' text.
    if tokenizer.vocab_size > rows:
        raise ValueError(
            f"The vocabulary of {name} has {tokenizer.vocab_size:,} pieces, and its weights have {rows:,}. "
            "Use the vocabulary that the encoder was trained with."
        )
    max_length = _max_length(network)
    tokenizer.model_max_length = min(tokenizer.model_max_length, max_length)
    return LoadedEncoder(network, tokenizer, max_length, new_weights, provenance)


def _encoder_config(name: str, saved: dict[str, Any]) -> Any:
    if "format_version" in saved or "reader" in saved:
        raise ValueError(
            f"{name} is a biomedqa checkpoint, not an encoder. Open it with AutoModel.from_pretrained, or train it "
            "further with `biomedqa train --start-from`."
        )
    kind = saved.get("model_type") or _infer_type(name, saved)
    if kind not in CONFIG_MAPPING:
        raise ValueError(
            f"{name} is a {kind} model, which this release of transformers lacks. Upgrade transformers; "
            "an encoder that needs code of its own can't be used."
        )
    return CONFIG_MAPPING[kind].from_dict({key: value for key, value in saved.items() if key != "auto_map"})


def _infer_type(name: str, saved: dict[str, Any]) -> str:
    """Configs from before 2020, BioBERT's among them, have no model_type."""
    for architecture in saved.get("architectures") or []:
        if (kind := re.split("For|Model", architecture)[0].lower()) in CONFIG_MAPPING:
            return kind
    if saved.get("type_vocab_size") == 2 and {"hidden_size", "num_hidden_layers", "vocab_size"} <= set(saved):
        return "bert"
    raise ValueError(f'The config.json of {name} has no "model_type", and is not laid out as BERT\'s. Add that key.')


def _load_network(name: str, auto_class: Any, config: Any, hub: dict[str, Any]) -> tuple[Any, list[str]]:
    def load(**options: Any) -> tuple[Any, dict[str, Any]]:
        with _no_conversion_request():
            return auto_class.from_pretrained(
                name,
                config=config,
                dtype=torch.float32,
                output_loading_info=True,
                ignore_mismatched_sizes=True,
                trust_remote_code=False,
                # Or the search for a PEFT adapter asks the hub on every load.
                adapter_kwargs=dict(hub),
                _commit_hash=hub.get("revision"),
                **options,
                **hub,
            )

    network, report = load()
    if prefix := _wrapper_prefix(network, report):
        network, report = load(key_mapping={f"^{re.escape(prefix)}": ""})

    inside = "" if network.base_model is network else f"{network.base_model_prefix}."
    own = {inside + key for key in network.base_model.state_dict()}
    needed = {key for key in own if not key.startswith(f"{inside}pooler.")}
    resized = {key: shapes for key, *shapes in report["mismatched_keys"]}
    for key in sorted(needed & set(resized)):
        found, wanted = map(list, resized[key])
        raise ValueError(f"The weights of {name} don't fit its config.json: {key} is {found}, not {wanted}.")
    if missing := needed & set(report["missing_keys"]):
        unused = report["unexpected_keys"]
        others = f" It has others, such as {min(unused)}." if missing == needed and unused else ""
        raise ValueError(
            f"{name} lacks {len(missing)} of the {len(needed)} weights of a {config.model_type} encoder, such as "
            f"{min(missing)}, so they would be random.{others} Check that its config.json and weights belong together."
        )
    if extra := _further_layers(network, report["unexpected_keys"]):
        raise ValueError(f"{name} has more layers than its config.json says, such as {min(extra)}. Mend that file.")

    new = {*report["missing_keys"], *resized}
    if own & new:
        _pass_through(network.base_model.pooler)
    return network, sorted(new - own)


def _wrapper_prefix(network: Any, report: dict[str, Any]) -> str | None:
    """What DataParallel or a wrapper class put before each key, as "module." in "module.bert.embeddings"."""
    words = network.get_input_embeddings()
    anchor = next(name for name, module in network.base_model.named_modules() if module is words) + ".weight"
    if not any(key.endswith(anchor) for key in report["missing_keys"]):
        return None
    prefixes = [key.removesuffix(anchor) for key in report["unexpected_keys"] if key.endswith(f".{anchor}")]
    # Between two encoders in one file there is no telling which is meant.
    return prefixes[0].removesuffix(f"{network.base_model_prefix}.") if len(prefixes) == 1 else None


def _further_layers(network: Any, unused: Iterable[str]) -> list[str]:
    def shape(key: str) -> str:
        return re.sub(r"\.\d+\.", ".N.", key.removeprefix(f"{network.base_model_prefix}."))

    layers = {shape(key) for key in network.base_model.state_dict() if shape(key) != key}
    return [key for key in unused if shape(key) in layers]


@torch.no_grad()
def _pass_through(pooler: torch.nn.Module) -> None:
    """Start an absent pooler as the identity, so that every load of the same checkpoint gives the same model."""
    for parameter in pooler.parameters():
        (torch.nn.init.eye_ if parameter.dim() == 2 else torch.nn.init.zeros_)(parameter)


@contextmanager
def _no_conversion_request() -> Iterator[None]:
    """Given .bin weights, transformers asks a hub service in the background to open a pull request on their repo."""
    variable = "DISABLE_SAFETENSORS_CONVERSION"
    unset = variable not in os.environ
    os.environ.setdefault(variable, "1")
    try:
        yield
    finally:
        if unset:
            os.environ.pop(variable, None)


def _max_length(network: Any) -> int:
    # RoBERTa numbers its positions from after the padding id.
    positions = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(positions, "padding_idx", None)
    limit = getattr(network.config, "max_position_embeddings", 0)
    return (limit if limit > 0 else _USUAL_LENGTH) - (0 if padding is None else padding + 1)
