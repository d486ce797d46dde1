"""A limit on one record's size, for the formats that are not read by lines."""

from typing import IO

from .files import PathLike

MAX_RECORD_BYTES = 20_000_000


class RecordLimit:
    """A binary file that refuses to be read further than the limit past the last `record_ended`."""

    def __init__(self, file: IO[bytes], path: PathLike) -> None:
        self._file, self._path, self._read = file, path, 0

    def read(self, size: int) -> bytes:
        block = self._file.read(size)
        self._read += len(block)
        if self._read > MAX_RECORD_BYTES:
            raise ValueError(f"{self._path}: one record is over the limit of {MAX_RECORD_BYTES // 10**6} MB")
        return block

    def record_ended(self) -> None:
        self._read = 0
