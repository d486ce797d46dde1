"""`biomedqa index`: store papers and their index as a library."""

import argparse
import logging

from ..search.library_file import update_library
from .reviewing import check_outputs

logger = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> int:
    check_outputs([args.merged], args.exports, [args.output])
    changes, library = update_library(args.exports, args.output)
    if library:
        logger.info("%s", library.summary())
        if args.merged:
            library.write_merged(args.merged)
    print(changes)
    return 0
