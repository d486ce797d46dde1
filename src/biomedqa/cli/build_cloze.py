"""`biomedqa build-cloze`."""

import argparse

from ..data.cloze_writing import write_questions


def run(args: argparse.Namespace) -> int:
    write_questions(args.inputs, args.output, sources=args.sources, filters=args.filters, forms=[args.form])
    return 0
