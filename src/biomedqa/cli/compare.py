"""`biomedqa compare`: list where two people's corrections disagree."""

import argparse
import csv
import logging

from ..data.outputs import check_output, write_output
from ..data.review.corrections import NOT_REPORTED
from ..data.review.files import read_corrections, same_answer, shared_cells
from ..data.tables import as_text

logger = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> int:
    files = [read_corrections(path) for path in (args.first, args.second)]
    shared = list(shared_cells(*files))
    differing = [pair for pair in shared if not same_answer(*pair)]
    if args.output:
        check_output(args.output, [args.first, args.second])
    with write_output(args.output, newline="") as file:
        file.write("\ufeff" if args.output else "")  # Excel needs it to read UTF-8
        writer = csv.writer(file)
        writer.writerow(map(as_text, ["PMID", "DOI", "Title", "Column", args.first, args.second]))
        for ours, theirs in differing:
            paper, answers = ours.paper, (one.answer or NOT_REPORTED for one in (ours, theirs))
            writer.writerow(map(as_text, [paper.pmid, paper.doi, paper.title, ours.column, *answers]))
    alone = sum(len(one.cells) for one in files) - 2 * len(shared)
    logger.info(
        "They disagree on %d of the %d cells that both reviewed. One alone reviewed %d.",
        len(differing),
        len(shared),
        alone,
    )
    return 0
