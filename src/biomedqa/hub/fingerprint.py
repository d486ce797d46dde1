"""Telling whether a resumed run still has the same model."""

import os

from ..language_models.chat import is_server
from ..modeling.checkpoint_files import Location, find_config
from .loading import locate


def model_fingerprint(model: Location) -> list[object]:
    """Changes when the model does, even one retrained into the same folder."""
    if is_server(model):
        return [model]
    config = find_config(locate(model))
    if not os.path.isdir(locate(model)):
        # A hub model's path names its commit, and its weights may not have been downloaded yet.
        return [str(config)]
    files = [config, *sorted(config.parent.glob("*.safetensors"))]
    return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
