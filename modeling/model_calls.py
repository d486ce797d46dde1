"""What transformers' users expect of a call: a batch that moves to a device, and the usual output options."""

import dataclasses
import inspect
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from typing import Any, Self

import torch
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from .encoders import Packed, Reading, current_backend, read_groups, using

Layers = tuple[torch.Tensor, ...]


class Inputs(dict[str, Any]):
    """A model's inputs. Unlike a BatchFeature, it can hold the inputs of an ensemble's members."""

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """As `Tensor.to`, but whole numbers and masks keep their type."""

        def moved(value: Any) -> Any:
            if isinstance(value, dict):
                return type(self)(value).to(*args, **kwargs)
            return value.to(*args, **kwargs) if value.is_floating_point() else value.to(device, non_blocking=at_once)

        device, at_once = torch.empty(0).to(*args, **kwargs).device, kwargs.get("non_blocking", False)
        if all(isinstance(given, torch.dtype) for given in (*args, *kwargs.values())):
            device = None  # type: ignore[assignment]
        self.update({name: moved(value) for name, value in self.items()})
        return self

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class _Recorder:
    """A back end that reads all the windows as one padded batch, and keeps what each network's layers gave."""

    def __init__(self, **wanted: bool) -> None:
        self.wanted = {name: True for name, value in wanted.items() if value}
        self.outputs: dict[PreTrainedModel, ModelOutput] = {}

    def __call__(self, network: PreTrainedModel, packed: Packed) -> Reading:
        # Fused attention never forms its weights. The setting has no public getter.
        usual = network.config._attn_implementation
        needs_eager = "output_attentions" in self.wanted and usual != "eager"
        everything = [(list(range(len(packed.lengths))), int(packed.lengths.max()))]
        if needs_eager:
            network.set_attn_implementation("eager")
        try:
            reading, output = read_groups(network, packed, everything, **self.wanted)
        finally:
            if needs_eager:
                network.set_attn_implementation(usual)
        self.outputs.setdefault(network, output)
        return reading

    def layers(self) -> dict[str, Layers]:
        names = [name.removeprefix("output_") for name in self.wanted]
        return {name: tuple(layer for one in self.outputs.values() for layer in one.get(name, ())) for name in names}


def is_recorded() -> bool:
    """Whether the caller of this forward pass asked for layers."""
    return isinstance(current_backend.get(), _Recorder)


def with_output_options(forward: Callable[..., ModelOutput]) -> Callable[..., Any]:
    """Gives a model's `forward` the keywords `output_attentions`, `output_hidden_states` and `return_dict`.

    The layers are the encoder's, padded, with a row for each window. An ensemble's are its first member's, then its
    second's.
    """

    @wraps(forward)
    def call(model: PreTrainedModel, *args: Any, **kwargs: Any) -> ModelOutput | tuple[Any, ...]:
        def option(name: str) -> bool:
            given = kwargs.pop(name, None)
            return getattr(model.config, name) if given is None else given

        as_dict = option("return_dict")
        recorder = _Recorder(**{name: option(name) for name in ("output_hidden_states", "output_attentions")})
        with using(recorder) if recorder.wanted else nullcontext():
            output = forward(model, *args, **kwargs)
        if recorder.wanted:
            output = dataclasses.replace(output, **recorder.layers())
        return output if as_dict else output.to_tuple()

    # accelerate strips every `__wrapped__` layer when it ends mixed precision, and would take this one too.
    call.__dict__["__signature__"] = inspect.signature(call.__dict__.pop("__wrapped__"))
    return call
