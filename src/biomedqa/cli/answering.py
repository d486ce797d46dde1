"""What `predict` and `evaluate` share."""

import argparse
from collections.abc import Sequence
from typing import Any

from ..data.files import is_stream
from ..inference.bioasq import is_bioasq
from ..runtime.sharding import join_launch

_BIOASQ_ONLY = ("abstracts", "recogniser", "languagetool")


def holds_bioasq(paths: Sequence[str], args: argparse.Namespace) -> bool:
    for path in paths:
        if is_stream(path):
            raise ValueError(f"{path} is a pipe or a device, and input is read more than once. Save it to a file.")
    kinds = {is_bioasq(path) for path in paths}
    if len(kinds) > 1:
        raise ValueError("Some of these files are BioASQ and some are not. Give one kind at a time.")
    if kinds == {False} and (stray := [name for name in (*_BIOASQ_ONLY, "exports") if vars(args).get(name)]):
        raise ValueError(f"--{stray[0]} is for BioASQ files, and {paths[0]} is not one.")
    if kinds == {True} and args.task:
        raise ValueError("--task is for flat rows. BioASQ and SQuAD files state their questions' types.")
    return kinds.pop()


def pipeline_options(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(args, name) for name in ("precision", *_BIOASQ_ONLY)} | {"device": join_launch(args.device)}
    return {name: value for name, value in given.items() if value}
