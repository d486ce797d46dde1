"""Telling whether a resumed run still has the same model."""

from typing import Any

from ..modeling.checkpoint_files import find_config
from .loading import locate


def model_fingerprint(model: str) -> list[Any]:
    """Changes when the model does, even one retrained into the same folder."""
    config = find_config(locate(model))
    files = [config, *sorted(config.parent.glob("*.safetensors"))]
    return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
