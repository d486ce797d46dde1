"""The `biomedqa` command. Results go to standard output, and notes to standard error."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from biomedqa_cli.arguments import parse_arguments


def main(argv: Sequence[str] | None = None) -> int:
    args = parse_arguments(argv)
    notes = logging.getLogger("biomedqa")
    handler = logging.StreamHandler()
    notes.addHandler(handler)
    # Under `accelerate launch`, one process speaks for all.
    notes.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    try:
        return import_module(args.module).run(args)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError) as error:
        print(f"biomedqa: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        notes.removeHandler(handler)
