"""`biomedqa extract`: fill an evidence table."""

import argparse

from ..data.review.files import read_together
from ..literature import Extraction
from ..literature.columns import as_columns, read_template
from ..literature.tables import table_format
from .reviewing import finish, open_literature


def run(args: argparse.Namespace) -> int:
    # A slip in any of these should not cost the time that the papers take to read.
    given = [*(read_template(args.template) if args.template else ()), *args.column]
    columns = as_columns(given) if given else []
    read_together(args.corrections)
    for output in args.output:
        if table_format(output) == "json" and not args.corrections:
            raise ValueError(f"{output}: a .json file holds only corrections. For the table, name it .jsonl")
    literature = open_literature(args, args.exports, [args.template])
    Extraction(literature, columns, args.corrections).write(
        args.output, (args.format or "table").replace("table", "txt")
    )
    return finish(literature)
