"""What the command does before torch is imported: check its arguments, and make Ctrl-C quiet."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import FrameType

from .arguments import input_files, parse_arguments


def _exit_at_once(number: int, frame: FrameType | None) -> None:
    """A library that is interrupted while it is imported may swallow the interrupt, or fail in another way."""
    os._exit(130)


def prepare(words: Sequence[str] | None = None) -> str:
    """Exits on a mistake in the arguments. Otherwise returns the name of the command's module."""
    # A job that was started with Ctrl-C ignored stays so.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _exit_at_once)
    args = parse_arguments(words)
    if missing := next((name for name in input_files(args) if not os.path.exists(name)), None):
        sys.exit(f"biomedqa: {missing} does not exist.")
    return args.module


def main(words: Sequence[str] | None = None) -> int:
    import_module(prepare(words))
    run = import_module("biomedqa.cli.main").main
    if signal.getsignal(signal.SIGINT) is not _exit_at_once:
        return run(words)
    # From here there may be temporary files to remove, so Ctrl-C unwinds as usual.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return run(words)
    finally:
        signal.signal(signal.SIGINT, _exit_at_once)
