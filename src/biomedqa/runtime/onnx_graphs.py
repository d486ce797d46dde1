"""An encoder's architecture as an ONNX graph that holds no weights. A session takes those from the live model."""

import gzip
import hashlib
import json
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from huggingface_hub import cached_assets_path
from transformers import PreTrainedModel

from ..data.files import atomic_write

# The starters' graphs ship with the package, so that a first run converts nothing. scripts/export_graphs.py makes them.
SHIPPED = Path(__file__).with_name("graphs")
_VERSION = 1
# Settings that play no part in what an encoder computes from word embeddings.
_INCIDENTAL = re.compile(r"^_|version|dtype|dropout|label|architectures|_token_id|initializer|checkpointing|vocab_size")


def graph_name(network: PreTrainedModel, int8: bool) -> str:
    """The same for all networks of one architecture, whatever their weights."""
    settings = {key: value for key, value in network.config.to_diff_dict().items() if not _INCIDENTAL.search(key)}
    words = network.get_input_embeddings().weight
    shapes = {name: list(weight.shape) for name, weight in network.named_parameters() if weight is not words}
    content = json.dumps([_VERSION, type(network).__name__, settings, shapes], sort_keys=True, default=str)
    digest = hashlib.sha256(content.encode()).hexdigest()[:16]
    return f"{network.config.model_type}-{'int8' if int8 else 'fp32'}-{digest}.onnx.gz"


def cache_folder() -> Path:
    return cached_assets_path("biomedqa", "graphs")


def stored_graph(network: PreTrainedModel, int8: bool) -> bytes | None:
    name = graph_name(network, int8)
    try:
        return gzip.decompress((SHIPPED / name if (SHIPPED / name).exists() else cache_folder() / name).read_bytes())
    except (OSError, EOFError, zlib.error):
        return None


def convert(network: PreTrainedModel, int8: bool, check: Callable[[bytes], None]) -> bytes:
    """Keeps the graph if `check` passes. The file appears whole or not at all, even under two processes."""
    from .onnx_export import export  # slow to import

    graph = export(network, int8)
    check(graph)
    # A cache that can't be written only costs the next run the same wait.
    with suppress(OSError, ValueError), atomic_write(cache_folder() / graph_name(network, int8), "wb") as file:
        file.write(graph)
    return graph
