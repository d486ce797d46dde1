"""The `biomedqa` command. Results go to standard output, and notes to standard error."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

COMMANDS = {
    "ask": "answer questions from your own PubMed export",
    "predict": "answer a file of cloze questions, or a BioASQ test set",
    "evaluate": "score models or predictions against gold answers",
    "train": "train a model from a recipe",
    "build-cloze": "make cloze questions from annotated abstracts",
    "export": "write a checkpoint as one self-contained folder",
    "push": "publish a checkpoint on the Hugging Face Hub",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="biomedqa", description="Biomedical question answering.")
    parser.add_argument("--version", action="version", version=version("biomedqa"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".", allow_abbrev=False)
        if words[:1] == [name]:
            module = import_module(f".{name.replace('-', '_')}", __package__)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args, flags = parser.parse_known_args(words)
    if "flags" in args:
        args.flags = flags
    elif flags:
        parser.error(f"unrecognized arguments: {' '.join(flags)}")

    notes = logging.getLogger("biomedqa")
    handler = logging.StreamHandler()
    notes.addHandler(handler)
    # Under `accelerate launch`, one process speaks for all.
    notes.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    try:
        return args.run(args)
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
