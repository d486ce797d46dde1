"""`biomedqa ask`: answer questions from a literature export."""

import argparse
import os
import sys

from ..data.tables import split_names
from ..literature import Run, read_questions
from ..literature.questions import make_question
from ..literature.reports import WRITERS, writer_for
from .reviewing import finish, open_literature


def run(args: argparse.Namespace) -> int:
    candidates = [name for text in args.candidates for name in split_names(text)]
    if args.questions:
        questions, exports = read_questions(args.questions, args.type, candidates), args.inputs
    else:
        text, *exports = args.inputs
        if not exports or os.path.isfile(text):
            raise ValueError(
                'Give a question and an export: biomedqa ask "Which drugs inhibit JAK2?" export.nbib. '
                "For a file of questions: biomedqa ask --questions questions.txt export.nbib"
            )
        questions = [make_question(text, args.type, candidates)]
    for output in args.output:
        writer_for(output)
    literature = open_literature(args, exports, [args.questions])
    job = Run(literature, questions, args.per_paper, args.threshold, args.passages)
    if args.output:
        job.write(args.output)
    else:
        results = job.results(progress=args.per_paper or not sys.stdout.isatty())
        WRITERS[args.format or "table"](results, sys.stdout, literature.summary)
    return finish(literature)
