"""Reading and writing files: clear errors, bounded memory, and no half-written output."""

import gzip
import hashlib
import io
import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, cast

from safetensors import SafetensorError

PathLike = str | os.PathLike[str]

# In bytes, after any compression is undone: a line of text, or a file that is read whole.
MAX_AT_ONCE = 100_000_000
# One string or text node of a JSON or XML file that is streamed, and so may be a single line of any length.
MAX_VALUE = 10_000_000
_BLOCK = 1 << 16


def _is_gzip(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".gz"


def suffix(path: PathLike) -> str:
    """The lower-case extension under any `.gz`: `Export.XML.GZ` gives `.xml`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


class _Bounded(io.RawIOBase):
    """Refuses a line or a value as soon as it passes the limit, before a reader has it all in memory."""

    def __init__(self, file: IO[bytes], name: PathLike, what: str, ends: bytes, limit: int) -> None:
        self._file, self._name, self._what, self._ends, self._limit = file, name, what, ends, limit
        self._unended = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._file.seekable()

    def tell(self) -> int:
        return self._file.tell()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._unended = 0
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        block = self._file.read(min(len(buffer), _BLOCK))
        last_end = max(map(block.rfind, self._ends))
        self._unended = self._unended + len(block) if last_end < 0 else len(block) - last_end - 1
        if self._unended > self._limit:
            raise ValueError(f"{self._name}: holds a {self._what} longer than the limit of {self._limit // 10**6} MB")
        buffer[: len(block)] = block
        return len(block)

    def readall(self) -> bytes:
        return read_whole(self._file, self._name)


def read_whole(file: IO[bytes], name: PathLike) -> bytes:
    """All that is left of an open file, such as a zip's member, up to the limit."""
    blocks, size = [], 0
    while block := file.read(_BLOCK):
        blocks.append(block)
        if (size := size + len(block)) > MAX_AT_ONCE:
            raise ValueError(
                f"{name}: larger than the limit of {MAX_AT_ONCE // 10**6} MB for a file that is read whole. Split it"
            )
    return b"".join(blocks)


@contextmanager
def _open(path: PathLike) -> Iterator[IO[bytes]]:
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
def open_binary(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file, gzipped or not. One that is missing, damaged or past a limit raises a ValueError that names it."""
    with _open(path) as file:
        yield io.BufferedReader(_Bounded(file, path, "value", b'\n"<', MAX_VALUE), _BLOCK)


@contextmanager
def open_text(path: PathLike, newline: str | None = None) -> Iterator[IO[str]]:
    """As `open_binary`, decoded as UTF-8 with or without a byte-order mark."""
    with _open(path) as file:
        lines = io.BufferedReader(_Bounded(file, path, "line", b"\n\r", MAX_AT_ONCE), _BLOCK)
        try:
            yield io.TextIOWrapper(lines, encoding="utf-8-sig", newline=newline)
        except UnicodeDecodeError as error:
            raise ValueError(f"{path}: not UTF-8 text ({error.reason}). Save it as UTF-8 and try again") from error


def read_bytes(path: PathLike) -> bytes:
    with _open(path) as file:
        if not _is_gzip(path) and os.path.getsize(path) > MAX_AT_ONCE:
            raise ValueError(f"{path}: larger than the limit of {MAX_AT_ONCE // 10**6} MB")
        return read_whole(file, path)


def read_json(path: PathLike) -> Any:
    with open_text(path) as file:
        try:
            return json.load(file)
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"{path}: not valid JSON, or cut short ({error})") from error


def file_hash(path: PathLike) -> str:
    """The SHA-256 of a file's content, taken after any gzip is undone."""
    with _open(path) as file:
        return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()


def stored_hash(path: PathLike) -> str:
    """The SHA-256 of a file's bytes as they are on disk."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_stream(path: PathLike) -> bool:
    """Whether this is a pipe or a device, such as /dev/stdout, which can't be read twice or replaced."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Make the file's folder, and turn a failed system call, such as on a full disk, into a ValueError."""
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        if error.errno is None or isinstance(error, BrokenPipeError):
            raise
        raise ValueError(f"{path}: cannot be written: {error.strerror}") from error


@contextmanager
def saving(place: PathLike) -> Iterator[None]:
    """Around the saving of a model. torch, safetensors and tokenizers each report a full disk in their own way."""
    try:
        yield
    except Exception as error:
        # tokenizers raises a bare Exception. A RuntimeError is torch's.
        if not (type(error) in (Exception, RuntimeError, SafetensorError) or getattr(error, "errno", None)):
            raise
        raise OSError(
            f"Saving in {place} failed ({error}). If the disk is full, make room and run the same command again."
        ) from error


@contextmanager
def atomic_write(
    path: PathLike, mode: str = "w", newline: str | None = None, replace: Callable[[Path, Path], object] = Path.replace
) -> Iterator[IO[Any]]:
    """Write under a temporary name and rename on success, so `path` is whole or untouched. `.gz` is compressed."""
    in_place = is_stream(path)
    target = Path(path) if in_place else Path(path).resolve()
    temporary = target if in_place else target.with_name(f".{target.name}.{os.getpid()}.tmp")
    with writing(path), ExitStack() as cleanup:
        with open(temporary, "wb", buffering=0) as disk:
            if not in_place:
                cleanup.callback(temporary.unlink, missing_ok=True)
            # The layers close a second handle, which leaves `disk` open for the fsync.
            with ExitStack() as layers:
                file: Any = layers.enter_context(open(disk.fileno(), "wb", closefd=False))
                if _is_gzip(path):
                    file = layers.enter_context(gzip.GzipFile("", "wb", fileobj=file, mtime=0))
                if "b" not in mode:
                    file = layers.enter_context(io.TextIOWrapper(file, encoding="utf-8", newline=newline))
                yield file
            if in_place:
                return
            os.fsync(disk.fileno())
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        replace(temporary, target)
