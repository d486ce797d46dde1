"""Arguments of `biomedqa export`."""

import argparse
import logging

logger = logging.getLogger(__name__)


def add_checkpoint(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "checkpoint",
        metavar="CHECKPOINT",
        help="a run's folder, an adapter, a hub id, or a task's name for its starter",
    )
    parser.add_argument("--task", help="only for a SQuAD checkpoint, which names none: factoid-qa or list-qa")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_checkpoint(parser)
    parser.add_argument("output", metavar="OUT", help="a new or empty folder")


def run(args: argparse.Namespace) -> int:
    from ..hub.export import export

    export(args.checkpoint, args.output, args.task)
    logger.info("Wrote %s.", args.output)
    return 0
