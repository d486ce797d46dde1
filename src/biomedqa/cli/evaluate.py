"""Arguments of `biomedqa evaluate`."""

import argparse
import json

from .answering import add_answering_arguments, holds_bioasq, pipeline_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", nargs="+", metavar="GOLD", help="cloze rows with answers, or BioASQ golden files")
    parser.add_argument(
        "--predictions", action="extend", nargs="+", default=[], metavar="FILE", help="what `predict` wrote"
    )
    parser.add_argument("--json", action="store_true", help="print one flat object of fractions")
    parser.add_argument("--report", metavar="FILE.html", help="for cloze: plots, breakdowns and the worst errors")
    add_answering_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from ..runtime.sharding import is_main_process

    printed = _bioasq(args) if holds_bioasq(args.gold, args) else _cloze(args)
    if is_main_process():
        print(printed)
    return 0


def _bioasq(args: argparse.Namespace) -> str:
    from ..inference.bioasq import evaluate_bioasq, score_table

    if args.report:
        raise ValueError("--report is for cloze questions.")
    scores = evaluate_bioasq(args.gold, args.predictions, args.model, **pipeline_options(args))
    return json.dumps(scores["mean"]) if args.json else score_table(scores)


def _cloze(args: argparse.Namespace) -> str:
    from ..data.outputs import check_output
    from ..inference.cloze_evaluation import mark_model, mark_predictions, read_gold
    from ..inference.cloze_summary import flat_figures, summary
    from ..runtime.sharding import is_main_process

    if args.report:
        check_output(args.report, [*args.gold, *args.predictions])
    options, gold = pipeline_options(args), read_gold(args.gold)
    marked = [mark_predictions(gold, path) for path in args.predictions]
    marked += [mark_model(gold, model, **options) for model in args.model or ([] if marked else [None])]
    if args.report and is_main_process():
        from ..inference.cloze_report import write_report

        write_report(gold, marked, args.report)
    return json.dumps(flat_figures(gold, marked)) if args.json else summary(gold, marked)
