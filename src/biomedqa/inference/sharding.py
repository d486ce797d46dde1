"""Sharing a pipeline's work between the processes of `accelerate launch`."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from accelerate.utils import gather_object
from torch import distributed

# Items a process between exchanges. Fixed chunks give the same batches, and so the same scores, at any process count.
CHUNK = 64


def answer_sharded(pipe: Any, items: Iterable[Any], keep_going: bool = False, **options: Any) -> Iterator[Any]:
    """Every answer, in order, in every process. All processes must pass the same items."""
    rank, world = (distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else (0, 1)
    items, done = iter(items), 0
    while chunk := list(itertools.islice(items, CHUNK * world)):
        answers = list(pipe.stream(chunk[rank * CHUNK : (rank + 1) * CHUNK], keep_going=True, **options))
        for answer in gather_object(answers) if world > 1 else answers:
            if isinstance(answer, ValueError):
                # The pipeline numbered the item within its chunk.
                cause = answer.args[-1].partition(": ")[2]
                if not keep_going:
                    raise ValueError(f"Item {done}: {cause}")
                answer = ValueError(cause)
            done += 1
            yield answer
