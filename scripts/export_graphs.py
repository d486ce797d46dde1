"""Rewrite the ONNX graphs that ship for the starters' encoders. Run it when an encoder or the export changes."""

from transformers import PreTrainedModel

from biomedqa.data.files import atomic_write
from biomedqa.hub.loading import load_pipeline
from biomedqa.modeling.encoders import Packed, Reading, read_with_torch, using
from biomedqa.registry import TASKS
from biomedqa.runtime.onnx_export import export
from biomedqa.runtime.onnx_graphs import SHIPPED, graph_name

SHIPPED.mkdir(exist_ok=True)
for old in SHIPPED.iterdir():
    old.unlink()


def export_and_read(network: PreTrainedModel, packed: Packed) -> Reading:
    for int8 in (False, True):
        if not (path := SHIPPED / graph_name(network, int8)).exists():
            with atomic_write(path, "wb") as file:
                file.write(export(network, int8))
    return read_with_torch(network, packed)


for name, task in TASKS.items():
    model = load_pipeline(name, device="cpu").model
    with using(export_and_read):
        model(**model.processor([task.example]))
