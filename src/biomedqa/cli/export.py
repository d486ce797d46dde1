"""`biomedqa export`."""

import argparse
import logging

from ..hub.export import export

logger = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> int:
    export(args.checkpoint, args.output, args.task)
    logger.info("Wrote %s.", args.output)
    return 0
