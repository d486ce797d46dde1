"""`biomedqa ask`: answer questions from a literature export."""

import argparse
import gc
import io
import os
import sys
from pathlib import Path


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError("must be between 0 and 1")
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = '%(prog)s "QUESTION" EXPORT... [options]\n       %(prog)s --questions FILE EXPORT... [options]'
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="QUESTION EXPORT",
        help="the question in quotation marks, then files or folders: PubMed format, PubMed XML, RIS, PubTator, BioC, "
        "CSV, JSON Lines or plain text",
    )
    parser.add_argument("-q", "--questions", metavar="FILE", help="one question a line, or CSV or JSON Lines")
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="FILE",
        help=".csv, .jsonl, .html or .txt; may be repeated",
    )
    parser.add_argument("--format", choices=("table", "jsonl", "csv", "html"), help="for standard output (table)")
    parser.add_argument("--per-paper", action="store_true", help="one row for every paper and question")
    parser.add_argument("--type", help="factoid, list, yesno, summary or cloze (inferred)")
    parser.add_argument(
        "--candidates", action="append", default=[], metavar="NAMES", help='for a cloze question: "warfarin; aspirin"'
    )
    parser.add_argument(
        "--threshold", type=_share, help='confidence under which the answer is "not found"; 0 gives the best guess'
    )
    parser.add_argument("--passages", type=int, metavar="N", help="most sentences to read for a pooled question (24)")
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="[TYPE=]MODEL",
        help="a checkpoint in place of a starter, or relevance=MODEL for the cross-encoder; may be repeated",
    )
    parser.add_argument("--device", help="such as cpu or cuda:1 (a GPU if there is one)")


def _models(given: list[str]) -> dict[str, str]:
    from ..hub.loading import checkpoint_task
    from ..registry import TASK_OF_TYPE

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
    from ..data.library import export_files
    from ..data.outputs import check_output
    from ..literature.reports import writer_for

    if args.output and args.format:
        raise ValueError("--format is for standard output. With -o, the file's extension gives the format.")
    for output in args.output:
        writer_for(output)
        check_output(output, export_files([*exports, *filter(None, [args.questions])]))
        if any(Path(output).resolve().is_relative_to(Path(export).resolve()) for export in exports):
            raise ValueError(f"{output} is among the exports, where the next run would read it. Write it elsewhere.")


def run(args: argparse.Namespace) -> int:
    from ..literature import Literature, Run, read_questions
    from ..literature.literature import PASSAGES
    from ..literature.questions import make_question, split_candidates
    from ..literature.reports import WRITERS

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
