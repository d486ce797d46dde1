"""`biomedqa ask`: answer questions from a literature export."""

import argparse
import gc
import io
import os
import sys
from pathlib import Path

from ..data.library import export_files
from ..data.outputs import check_output
from ..hub.loading import checkpoint_task
from ..literature import Literature, Run, read_questions
from ..literature.literature import PASSAGES
from ..literature.questions import make_question, split_candidates
from ..literature.reports import WRITERS, writer_for
from ..registry import TASK_OF_TYPE


def _models(given: list[str]) -> dict[str, str]:
    models = {}
    for text in given:
        role, equals, name = text.partition("=")
        if not equals or not role.isalpha():
            # A checkpoint from elsewhere can only be a SQuAD model.
            types = {task: kind for kind, task in TASK_OF_TYPE.items()}
            name, role = text, types.get(checkpoint_task(text) or "", "factoid")
        models[role] = name
    return models


def _check_outputs(args: argparse.Namespace, exports: list[str]) -> None:
    if args.output and args.format:
        raise ValueError("--format is for standard output. With -o, the file's extension gives the format.")
    for output in args.output:
        writer_for(output)
    if args.merged and Path(args.merged).resolve() in [Path(output).resolve() for output in args.output]:
        raise ValueError("--merged and -o name the same file. Give each its own.")
    for output in filter(None, [*args.output, args.merged]):
        check_output(output, export_files([*exports, *filter(None, [args.questions])]))
        if any(Path(output).resolve().is_relative_to(Path(export).resolve()) for export in exports):
            raise ValueError(f"{output} is among the exports, where the next run would read it. Write it elsewhere.")


def run(args: argparse.Namespace) -> int:
    candidates = [name for text in args.candidates for name in split_candidates(text)]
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
    _check_outputs(args, exports)
    # What is imported and indexed stays to the end, and walking it again and again takes the collector seconds.
    gc.freeze()
    literature = Literature(exports, _models(args.model), args.device)
    if args.merged:
        literature.library.write_merged(args.merged)
    gc.freeze()
    job = Run(
        literature, questions, args.per_paper, args.threshold, PASSAGES if args.passages is None else args.passages
    )
    if args.output:
        job.write(args.output)
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # Windows would pick a code page without Greek letters
    results = job.results(progress=args.per_paper or not sys.stdout.isatty())
    WRITERS[args.format or "table"](results, sys.stdout, literature.summary)
    return 0
