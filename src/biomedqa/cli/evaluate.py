"""`biomedqa evaluate`."""

import argparse
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..data.outputs import check_output
from ..data.row_sources import local_path
from ..inference.bioasq_evaluation import compare_bioasq, score_table
from ..inference.cloze_evaluation import compare_cloze, mark_model, mark_predictions, read_gold
from ..inference.cloze_summary import flat_figures, summary
from ..inference.comparison import Comparison, numbered
from ..inference.row_evaluation import evaluate_rows
from ..inference.rows import task_of_rows
from ..runtime.sharding import is_main_process
from .answering import holds_bioasq, pipeline_options


@dataclass(frozen=True)
class _Outcome:
    comparison: Comparison
    figures: dict[str, float]
    summary: str
    sections: Sequence[Mapping[str, object]] = ()


def run(args: argparse.Namespace) -> int:
    paths = [local_path(name, args.columns) for name in args.gold]
    files = [path for group in args.predictions for path in group]
    if args.report:
        check_output(args.report, [*paths, *args.gold, *files])
    models = args.model or ([] if files else [None])
    if holds_bioasq(paths, args):
        outcome = _bioasq(paths, args)
    elif (task := task_of_rows(paths[0], args.model, args.task)) == "cloze-qa":
        outcome = _cloze(paths, files, models, args)
    else:
        comparison, official = evaluate_rows(paths, task, files, models, **pipeline_options(args))
        named = {f"Model {number}": figures for number, figures in enumerate(official, 1)}
        outcome = _compared(comparison, official, [score_table({"batches": named}, "")] if official else [])
    if is_main_process():
        if args.report:
            from ..inference.report import write_report  # slow to import

            write_report(outcome.summary, outcome.comparison, args.report, outcome.sections)
        text = f"{outcome.summary}\n\n{outcome.comparison.differences()}".rstrip()
        print(json.dumps(outcome.figures) if args.json else text)
    return 0


def _compared(comparison: Comparison, official: Sequence[Mapping[str, float]], tables: Sequence[str]) -> _Outcome:
    figures = {key: value for at, own in enumerate(official, 1) for key, value in numbered(own, at).items()}
    return _Outcome(comparison, comparison.flat_figures() | figures, "\n\n".join([*tables, comparison.tables()]))


def _bioasq(paths: Sequence[str], args: argparse.Namespace) -> _Outcome:
    comparison, scores = compare_bioasq(paths, args.predictions, args.model, **pipeline_options(args))
    tables = [score_table(own, f"Model {at}" if len(scores) > 1 else "Batch") for at, own in enumerate(scores, 1)]
    return _compared(comparison, [own["mean"] for own in scores], tables)


def _cloze(
    paths: Sequence[str], files: Sequence[str], models: Sequence[str | None], args: argparse.Namespace
) -> _Outcome:
    options, gold = pipeline_options(args), read_gold(paths)
    marked = [mark_predictions(gold, path) for path in files]
    marked += [mark_model(gold, model, **options) for model in models]
    sections = []
    if args.report:
        from ..inference.cloze_report import report_section  # slow to import

        sections = [report_section(gold, one) for one in marked]
    return _Outcome(compare_cloze(gold, marked), flat_figures(gold, marked), summary(gold, marked), sections)
