"""Arguments of `biomedqa predict`."""

import argparse

from .answering import add_answering_arguments, holds_bioasq, pipeline_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="cloze rows (JSON Lines, JSON or CSV), or a BioASQ file")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="where to write; a stopped run resumes (standard output)"
    )
    add_answering_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from ..inference.bioasq import predict_bioasq
    from ..inference.cloze import predict_cloze

    if holds_bioasq([args.input], args):
        if not args.output:
            raise ValueError("Name the submission's file: -o submission.json")
        failed = predict_bioasq(args.input, args.output, args.model, **pipeline_options(args))
    elif len(args.model) > 1:
        raise ValueError("Cloze questions are answered by one model. To compare several, use `biomedqa evaluate`.")
    else:
        failed = predict_cloze(args.input, args.output, *args.model, **pipeline_options(args))
    return 1 if failed else 0
