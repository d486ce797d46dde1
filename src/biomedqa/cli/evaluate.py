"""`biomedqa evaluate`."""

import argparse
import json

from ..data.cloze_files import local_path
from ..data.outputs import check_output
from ..inference.bioasq import evaluate_bioasq, score_table
from ..inference.cloze_evaluation import mark_model, mark_predictions, read_gold
from ..inference.cloze_summary import flat_figures, summary
from ..runtime.sharding import is_main_process
from .answering import holds_bioasq, pipeline_options


def run(args: argparse.Namespace) -> int:
    printed = _bioasq(args) if holds_bioasq(args.gold, args) else _cloze(args)
    if is_main_process():
        print(printed)
    return 0


def _bioasq(args: argparse.Namespace) -> str:
    if args.report:
        raise ValueError("--report is for cloze questions.")
    scores = evaluate_bioasq(args.gold, args.predictions, args.model, **pipeline_options(args))
    return json.dumps(scores["mean"]) if args.json else score_table(scores)


def _cloze(args: argparse.Namespace) -> str:
    if args.report:
        check_output(args.report, [*map(local_path, args.gold), *args.predictions])
    options, gold = pipeline_options(args), read_gold(args.gold)
    marked = [mark_predictions(gold, path) for path in args.predictions]
    marked += [mark_model(gold, model, **options) for model in args.model or ([] if marked else [None])]
    if args.report and is_main_process():
        from ..inference.cloze_report import write_report

        write_report(gold, marked, args.report)
    return json.dumps(flat_figures(gold, marked)) if args.json else summary(gold, marked)
