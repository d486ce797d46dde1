"""The one loop that writes a long run's outputs, and resumes it after a kill."""

import glob
import hashlib
import json
import logging
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..data.files import PathLike, is_stream, writing
from ..data.outputs import check_output
from .sharding import from_main_process, is_main_process

logger = logging.getLogger(__name__)

# One finished item, as JSON can hold it.
Record = dict[str, Any]


def write_run(
    outputs: Sequence[PathLike],
    produce: Callable[[int], Iterable[Record]],
    write: Callable[[Iterable[Record], PathLike | None], None],
    outcome: Callable[[Record], str],
    fingerprint: Mapping[str, object],
    inputs: Sequence[PathLike] = (),
) -> Counter[str]:
    """Make every record, write each output from them, and count the records by their `outcome`.

    `produce(done)` gives the records after the first `done`. `write(records, path)` opens `path` with `write_output`;
    with no outputs, `path` is None. `fingerprint` holds whatever decides the records: input, models and settings.
    Under `accelerate launch` every process produces, and only the main one writes and counts.
    """
    for path in outputs:
        check_output(path, inputs)
    files = [path for path in outputs if not is_stream(path)]
    journal = Journal(files[0], fingerprint) if files and is_main_process() else None
    records = produce(from_main_process(journal.done if journal else 0))
    outcomes: Counter[str] = Counter()
    if not is_main_process():
        deque(records, maxlen=0)
        return outcomes
    if journal:
        for record in records:
            journal.append(record)
        records = journal
    elif len(outputs) > 1:
        records = list(records)

    def counted() -> Iterator[Record]:
        for record in records:
            outcomes[outcome(record)] += 1
            yield record

    write(counted(), outputs[0] if outputs else None)
    for path in outputs[1:]:
        write(records, path)
    if journal:
        journal.remove()
    return outcomes


class Journal:
    """The finished records of a long run, kept beside its output so that the same run resumes after a kill."""

    def __init__(self, output_path: PathLike, fingerprint: Mapping[str, object]) -> None:
        self._output = Path(output_path)
        # The fingerprint is part of the name, so a run with a mistyped option neither reads nor destroys this one.
        key = hashlib.sha256(json.dumps(fingerprint, sort_keys=True, default=str).encode()).hexdigest()[:12]
        self.path = self._output.with_name(f"{self._output.name}.{key}.partial")
        self.done = 0
        self._size = 0
        for _, end in self._scan():
            self.done, self._size = self.done + 1, end
        if self.done:
            logger.warning("Resuming %s after %d finished records.", self._output, self.done)
        elif others := [path.name for path in self._siblings() if path != self.path]:
            logger.warning(
                "%s comes from a different input, model or settings, so this run starts from the beginning.", others[0]
            )

    def _siblings(self) -> list[Path]:
        return sorted(self._output.parent.glob(f"{glob.escape(self._output.name)}.{'[0-9a-f]' * 12}.partial"))

    def _scan(self) -> Iterator[tuple[Any, int]]:
        """Each record and the byte at which it ends, up to the first torn line."""
        if not self.path.exists():
            return
        end = 0
        with open(self.path, "rb") as file:
            for line in file:
                try:
                    record = json.loads(line)
                except ValueError:
                    return
                if not line.endswith(b"\n"):
                    return
                end += len(line)
                yield record, end

    def append(self, record: Any) -> None:
        line = json.dumps(record).encode() + b"\n"
        with writing(self.path), open(self.path, "ab") as file:
            file.truncate(self._size)  # drops a torn last line
            file.write(line)
        self.done, self._size = self.done + 1, self._size + len(line)

    def __iter__(self) -> Iterator[Any]:
        count = 0
        for record, _ in self._scan():
            count += 1
            yield record
        if count != self.done:
            raise ValueError(f"{self.path} changed during this run. Is another run writing {self._output}?")

    def remove(self) -> None:
        """Delete this journal and any stale one for the same output. Call it once the output is written."""
        for path in self._siblings():
            path.unlink(missing_ok=True)
