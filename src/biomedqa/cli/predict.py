"""`biomedqa predict`."""

import argparse

from ..data.library import export_files
from ..data.outputs import check_output
from ..data.row_sources import local_path
from ..hub.loading import checkpoint_task
from ..inference.bioasq import predict_bioasq
from ..inference.rows import predict_rows, task_of_rows
from ..literature.literature import Literature
from ..literature.snippets import SnippetSearch
from .answering import holds_bioasq, pipeline_options


def _submit(args: argparse.Namespace) -> int:
    options = pipeline_options(args)
    if not args.exports:
        return predict_bioasq(args.input, args.output, args.model, **options)
    check_output(args.output, [*export_files(args.exports), *args.names])
    finders = [model for model in args.model if checkpoint_task(model) == "evidence"]
    if len(finders) > 1:
        raise ValueError(f"{finders[0]} and {finders[1]} are both evidence models. Give one.")
    models = {"relevance": finders[0]} if finders else {}
    literature = Literature(args.exports, models, options.get("device"), args.names, precision=args.precision or "auto")
    readers = [model for model in args.model if model not in finders]
    return predict_bioasq(args.input, args.output, readers, search=SnippetSearch(literature), **options)


def run(args: argparse.Namespace) -> int:
    if args.names and not args.exports:
        raise ValueError("--names goes with --exports, whose papers are searched by those names.")
    path = local_path(args.input, args.columns)
    if holds_bioasq([path], args):
        if not args.output:
            raise ValueError("Name the submission's file: -o submission.json")
        failed = _submit(args)
    elif len(args.model) > 1:
        raise ValueError("Rows are answered by one model. To compare several, use `biomedqa evaluate`.")
    else:
        if args.output:
            check_output(args.output, [args.input])
        failed = predict_rows(
            path, args.output, task_of_rows(path, args.model, args.task), *args.model, **pipeline_options(args)
        )
    return 1 if failed else 0
