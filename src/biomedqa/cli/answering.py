"""Arguments that `predict` and `evaluate` share."""

import argparse
import os
from collections.abc import Sequence
from typing import Any

_BIOASQ_ONLY = ("abstracts", "recogniser", "languagetool")


def add_answering_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", action="append", default=[], help="a folder or hub id (the starter); may be repeated"
    )
    parser.add_argument("--device", help="such as cpu or cuda:1 (a GPU if there is one)")
    parser.add_argument(
        "--precision", choices=("fp32", "bf16", "fp16"), help="half precision is faster, and close (fp32)"
    )
    bioasq = parser.add_argument_group("BioASQ")
    bioasq.add_argument("--abstracts", nargs="+", metavar="EXPORT", help="read whole abstracts in place of snippets")
    bioasq.add_argument("--recogniser", metavar="MODEL", help="a token-classification model, for an answer generator")
    bioasq.add_argument("--languagetool", metavar="URL", help="your LanguageTool server, for an answer generator")


def holds_bioasq(paths: Sequence[str], args: argparse.Namespace) -> bool:
    from ..data.cloze_files import local_path
    from ..inference.bioasq import is_bioasq

    for path in paths:
        if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
            raise ValueError(f"{path} is a pipe or a device, and input is read more than once. Save it to a file.")
    kinds = {is_bioasq(local_path(path)) for path in paths}
    if len(kinds) > 1:
        raise ValueError("Some of these files are BioASQ and some are not. Give one kind at a time.")
    if kinds == {False} and (stray := [name for name in _BIOASQ_ONLY if getattr(args, name)]):
        raise ValueError(f"--{stray[0]} is for BioASQ files, and {paths[0]} is not one.")
    return kinds.pop()


def pipeline_options(args: argparse.Namespace) -> dict[str, Any]:
    from ..runtime.sharding import join_launch

    given = {name: getattr(args, name) for name in ("precision", *_BIOASQ_ONLY)} | {"device": join_launch(args.device)}
    return {name: value for name, value in given.items() if value}
