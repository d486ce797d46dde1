"""`biomedqa predict`."""

import argparse

from ..inference.bioasq import predict_bioasq
from ..inference.cloze import predict_cloze
from .answering import holds_bioasq, pipeline_options


def run(args: argparse.Namespace) -> int:
    if holds_bioasq([args.input], args):
        if not args.output:
            raise ValueError("Name the submission's file: -o submission.json")
        failed = predict_bioasq(args.input, args.output, args.model, **pipeline_options(args))
    elif len(args.model) > 1:
        raise ValueError("Cloze questions are answered by one model. To compare several, use `biomedqa evaluate`.")
    else:
        failed = predict_cloze(args.input, args.output, *args.model, **pipeline_options(args))
    return 1 if failed else 0
