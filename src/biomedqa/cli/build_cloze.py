"""`biomedqa build-cloze`."""

import argparse
import re

from ..data.cloze_writing import write_questions
from ..data.files import open_text


def run(args: argparse.Namespace) -> int:
    pmids = None
    if args.pmids:
        with open_text(args.pmids) as file:
            pmids = set(re.findall(r"\d+", file.read()))
    write_questions(args.inputs, args.output, pmids, sources=args.sources, filters=args.filters, forms=[args.form])
    return 0
