"""Reading and writing files: clear errors, no half-written output, and runs that resume."""

import glob
import gzip
import hashlib
import io
import json
import logging
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, cast

logger = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]


def _is_gzip(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".gz"


def suffix(path: PathLike) -> str:
    """The lower-case extension under any `.gz`: `Export.XML.GZ` gives `.xml`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_binary(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file, gzipped or not. A file that is missing or damaged raises a ValueError that names it."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(gzip.open(path) if _is_gzip(path) else open(path, "rb"))  # noqa: SIM115
        except OSError as error:
            raise ValueError(f"{path}: cannot be read: {error.strerror}") from error
        try:
            yield cast(IO[bytes], file)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{path}: the gzip data is damaged or cut short ({error})") from error


@contextmanager
def open_text(path: PathLike, newline: str | None = None) -> Iterator[IO[str]]:
    """As `open_binary`, decoded as UTF-8 with or without a byte-order mark."""
    with open_binary(path) as binary, io.TextIOWrapper(binary, encoding="utf-8-sig", newline=newline) as file:
        try:
            yield file
        except UnicodeDecodeError as error:
            raise ValueError(f"{path}: not UTF-8 text ({error.reason}). Save it as UTF-8 and try again") from error


def read_json(path: PathLike) -> Any:
    with open_text(path) as file:
        try:
            return json.load(file)
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"{path}: not valid JSON, or cut short ({error})") from error


def file_hash(path: PathLike) -> str:
    """The SHA-256 of a file's content, taken after any gzip is undone."""
    digest = hashlib.sha256()
    with open_binary(path) as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    """Make the file's folder, and turn a failed system call, such as on a full disk, into a ValueError."""
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        if error.errno is None or isinstance(error, BrokenPipeError):
            raise
        raise ValueError(f"{path}: cannot be written: {error.strerror}") from error


@contextmanager
def atomic_write(
    path: PathLike, mode: str = "w", encoding: str = "utf-8", newline: str | None = None
) -> Iterator[IO[Any]]:
    """Write under a temporary name and rename on success, so `path` is whole or untouched. `.gz` is compressed."""
    # Renaming would replace a device or a pipe, such as /dev/stdout, so those are written in place.
    in_place = os.path.exists(path) and not os.path.isfile(path)
    target = Path(path) if in_place else Path(path).resolve()
    temporary = target if in_place else target.with_name(f".{target.name}.{os.getpid()}.tmp")
    with _writing(path), ExitStack() as cleanup:
        with open(temporary, "wb", buffering=0) as disk:
            if not in_place:
                cleanup.callback(temporary.unlink, missing_ok=True)
            # The layers close a second handle, which leaves `disk` open for the fsync.
            with ExitStack() as layers:
                file: Any = layers.enter_context(open(disk.fileno(), "wb", closefd=False))
                if _is_gzip(path):
                    file = layers.enter_context(gzip.GzipFile("", "wb", fileobj=file, mtime=0))
                if "b" not in mode:
                    file = layers.enter_context(io.TextIOWrapper(file, encoding=encoding, newline=newline))
                yield file
            if in_place:
                return
            os.fsync(disk.fileno())
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)


class Journal:
    """The finished records of a long run, kept beside its output so that the same run resumes after a kill.

    Skip the first `done` items, `append` a record for each of the rest, write the output by iterating, then
    `remove`. `fingerprint` holds whatever decides the records: the input's hash, the model, the settings.
    """

    def __init__(self, output_path: PathLike, fingerprint: dict[str, Any]) -> None:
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
        with open_binary(self.path) as file:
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
        with _writing(self.path), open(self.path, "ab") as file:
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
