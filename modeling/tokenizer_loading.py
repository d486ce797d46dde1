"""Loading a pretrained encoder's tokenizer, and deciding whether it lower-cases."""

import logging
import re
from typing import Any

from transformers import AutoTokenizer

from .checkpoint_files import read_optional

logger = logging.getLogger(__name__)

# About a quarter of a cased vocabulary's pieces hold a capital. An uncased one has none, or a few added by hand.
_CASED_SHARE = 0.005
_CAPITALISED = re.compile(r"(##)?[a-z0-9]*[A-Z][A-Za-z0-9]*")


def load_tokenizer(name: str, config: Any, lower_case: bool | None, **hub: Any) -> Any:
    """Casing follows `lower_case`, then what the checkpoint states, then its vocabulary."""

    def load(**settings: Any) -> Any:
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


def lowers_case(tokenizer: Any) -> bool:
    normalizer = tokenizer.backend_tokenizer.normalizer
    return normalizer is not None and "A" not in normalizer.normalize_str("A")


def _is_cased(tokenizer: Any) -> bool:
    pieces = tokenizer.backend_tokenizer.get_vocab(with_added_tokens=False)
    return sum(1 for piece in pieces if _CAPITALISED.fullmatch(piece)) > _CASED_SHARE * len(pieces)


def _stated(name: str, config: Any, hub: dict[str, Any]) -> bool | None:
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
