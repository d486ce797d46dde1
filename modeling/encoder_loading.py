"""Loading a pretrained encoder as this field publishes them. Every weight loads, or the error says which did not."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, Unpack

import torch
from transformers import (
    CONFIG_MAPPING,
    AutoModel,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)

from .checkpoint_files import HubOptions, find_config, load_errors, quiet_transformers, read_config, read_optional

# For an encoder with relative positions, whose config sets no limit.
_USUAL_LENGTH = 512


@dataclass(frozen=True)
class LoadedEncoder:
    network: PreTrainedModel
    tokenizer: PreTrainedTokenizerBase
    max_length: int
    # Weights that the checkpoint lacked: only ever those of a task head.
    new_weights: list[str]
    provenance: dict[str, str | None]


def load_encoder(
    name: str, auto_class: type[AutoModel], lower_case: bool | None = None, **hub: Unpack[HubOptions]
) -> LoadedEncoder:
    folder = find_config(name, **hub).parent
    if os.path.isdir(name):
        provenance = {"base_model": PureWindowsPath(Path(name).resolve()).name, "base_revision": None}
    else:
        # The cache files a download under its commit. Pinning that keeps config, weights and tokenizer together.
        hub["revision"] = folder.parts[-1 - len(Path(hub.get("subfolder", "")).parts)]
        provenance = {"base_model": name, "base_revision": hub["revision"]}
    config = _encoder_config(name, read_config(folder))
    with load_errors(name), quiet_transformers():
        # Even for a pinned commit, transformers asks the hub about tokenizers, and stalls where it can't be reached.
        cached = all((folder / filename).exists() for filename in ("tokenizer.json", "tokenizer_config.json"))
        cached &= not hub.get("force_download")
        tokenizer = load_tokenizer(name, config, lower_case, **hub | {"local_files_only": True} if cached else hub)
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


def _encoder_config(name: str, saved: dict[str, Any]) -> PreTrainedConfig:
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


def _load_network(
    name: str, auto_class: type[AutoModel], config: PreTrainedConfig, hub: HubOptions
) -> tuple[PreTrainedModel, list[str]]:
    def load(**options: object) -> tuple[PreTrainedModel, dict[str, Any]]:
        with _no_conversion_request():
            return auto_class.from_pretrained(
                name,
                config=config,
                dtype=torch.float32,
                output_loading_info=True,
                ignore_mismatched_sizes=True,
                trust_remote_code=False,
                # Without this, the search for a PEFT adapter asks the hub on every load.
                adapter_kwargs=dict(hub),
                **options,
                **hub,
            )

    try:
        network, report = load()
    except ValueError as error:
        if "Unrecognized configuration class" not in str(error):
            raise
        raise ValueError(
            f"{name} is a {config.model_type} model, and this reader needs one for {auto_class.__name__}."
        ) from None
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


def _wrapper_prefix(network: PreTrainedModel, report: dict[str, Any]) -> str | None:
    """What DataParallel or a wrapper class put before each key, as "module." in "module.bert.embeddings"."""
    words = network.get_input_embeddings()
    anchor = next(name for name, module in network.base_model.named_modules() if module is words) + ".weight"
    if not any(key.endswith(anchor) for key in report["missing_keys"]):
        return None
    prefixes = [key.removesuffix(anchor) for key in report["unexpected_keys"] if key.endswith(f".{anchor}")]
    # Between two encoders in one file there is no telling which is meant.
    return prefixes[0].removesuffix(f"{network.base_model_prefix}.") if len(prefixes) == 1 else None


def _further_layers(network: PreTrainedModel, unused: Iterable[str]) -> list[str]:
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


def _max_length(network: PreTrainedModel) -> int:
    # RoBERTa numbers its positions from after the padding id.
    positions = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(positions, "padding_idx", None)
    limit = getattr(network.config, "max_position_embeddings", 0)
    return (limit if limit > 0 else _USUAL_LENGTH) - (0 if padding is None else padding + 1)


logger = logging.getLogger(__name__)

# About a quarter of a cased vocabulary's pieces hold a capital. An uncased one has none, or a few added by hand.
_CASED_SHARE = 0.005
_CAPITALISED = re.compile(r"(##)?[a-z0-9]*[A-Z][A-Za-z0-9]*")


def load_tokenizer(
    name: str, config: PreTrainedConfig, lower_case: bool | None, **hub: Unpack[HubOptions]
) -> PreTrainedTokenizerBase:
    """Casing follows `lower_case`, then what the checkpoint states, then its vocabulary."""

    def load(**settings: bool) -> PreTrainedTokenizerBase:
        return AutoTokenizer.from_pretrained(name, config=config, trust_remote_code=False, **settings, **hub)

    tokenizer = load()
    # With no vocabulary file, transformers makes up one of special tokens alone, and every word becomes unknown.
    if set(tokenizer.get_vocab()) <= set(tokenizer.all_special_tokens):
        raise ValueError(f"{name} has no vocabulary. Put its tokenizer.json or vocab.txt beside its weights.")
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise ValueError(
            f"The {type(tokenizer).__name__} of {name} gives no character offsets, which answers need. "
            "Choose an encoder that has a tokenizer.json or a vocab.txt."
        )
    if lower_case is None and type(tokenizer.backend_tokenizer.normalizer).__name__ == "BertNormalizer":
        lower_case = _decide(name, _stated(name, config, hub), _is_cased(tokenizer))
    if lower_case is not None and lower_case != lowers_case(tokenizer):
        tokenizer = load(do_lower_case=lower_case)
        if lower_case != lowers_case(tokenizer):
            raise ValueError(f"The casing of the tokenizer of {name} is fixed. Leave lower_case unset.")
    return tokenizer


def lowers_case(tokenizer: PreTrainedTokenizerBase) -> bool:
    normalizer = tokenizer.backend_tokenizer.normalizer
    return normalizer is not None and "A" not in normalizer.normalize_str("A")


def _is_cased(tokenizer: PreTrainedTokenizerBase) -> bool:
    pieces = tokenizer.backend_tokenizer.get_vocab(with_added_tokens=False)
    return sum(1 for piece in pieces if _CAPITALISED.fullmatch(piece)) > _CASED_SHARE * len(pieces)


def _stated(name: str, config: PreTrainedConfig, hub: HubOptions) -> bool | None:
    stated = read_optional(name, "tokenizer_config.json", **hub).get("do_lower_case")
    if stated is None:
        stated = (read_optional(name, "tokenizer.json", **hub).get("normalizer") or {}).get("lowercase")
    return getattr(config, "do_lower_case", None) if stated is None else stated


def _decide(name: str, stated: bool | None, cased: bool) -> bool:
    lower_case = not cased if stated is None else bool(stated)
    if stated is None or lower_case == cased:
        logger.warning(
            "Casing: %s %s its vocabulary is %s. Text is %s; set lower_case to %s to change that.",
            name,
            "states none, and" if stated is None else f"states do_lower_case={stated}, though",
            "cased" if cased else "uncased",
            "lower-cased" if lower_case else "read as written",
            not lower_case,
        )
    return lower_case
