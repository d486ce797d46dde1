"""Sharing a pipeline's work between the processes of `accelerate launch`."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list, gather_object
from torch import distributed

from ..pipelines.pipeline_base import Answer, ReaderPipeline

Item = TypeVar("Item")
Value = TypeVar("Value")


def join_launch(device: str | None = None) -> str | None:
    """Join the other launched processes, if there are any, and return the device for this one."""
    launched = int(os.environ.get("WORLD_SIZE", 1))
    if launched == 1:
        return device
    state = PartialState(cpu=device == "cpu" or not torch.cuda.is_available())
    if state.num_processes != launched:
        raise ValueError(f"{launched} processes were launched, but this one sees {state.num_processes}.")
    return "cpu" if state.device.type == "cpu" else str(state.device)


def is_main_process() -> bool:
    return not distributed.is_initialized() or distributed.get_rank() == 0


def from_main_process(value: Value) -> Value:
    return broadcast_object_list([value])[0] if distributed.is_initialized() else value


def map_sharded(work: Callable[[list[Item]], list[Value]], items: Iterable[Item], chunk: int) -> Iterator[Value]:
    """The results of `work` on chunks of the items, in order, in every process. All must pass the same items."""
    rank, world = (distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else (0, 1)
    items = iter(items)
    while shared := list(itertools.islice(items, chunk * world)):
        results = work(shared[rank * chunk : (rank + 1) * chunk])
        yield from gather_object(results) if world > 1 else results


def answer_sharded(
    pipe: ReaderPipeline, items: Iterable[object], keep_going: bool = False, **options: Any
) -> Iterator[Any]:
    """Every answer, in order, in every process."""

    def work(chunk: list[object]) -> list[Answer | ValueError]:
        # The pipeline numbered a bad item within its chunk, so only the cause is kept.
        answers = pipe.stream(chunk, keep_going=True, **options)
        return [ValueError(str(one.__cause__ or one)) if isinstance(one, ValueError) else one for one in answers]

    for done, answer in enumerate(map_sharded(work, items, pipe.items_between_saves)):
        if isinstance(answer, ValueError) and not keep_going:
            raise ValueError(f"Item {done}: {answer}")
        yield answer
