"""Arguments of `biomedqa build-cloze`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="ANNOTATED", help="PubTator text, BioC-JSON or BioC-XML; or folders"
    )
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="JSON Lines, gzipped if it ends in .gz")
    parser.add_argument(
        "--filters",
        choices=("biomrc", "frequency", "none"),
        default="none",
        help="biomrc: all of BioMRC's; frequency: only drop questions whose answer is the most frequent entity (none)",
    )
    parser.add_argument(
        "--sources",
        nargs="+",
        choices=("title", "conclusion", "body"),
        default=["title"],
        help="where blanks are made: the title, the last two sentences, the other sentences (title)",
    )
    parser.add_argument("--form", choices=("rows", "plain"), default="rows", help="BioMRC's rows, or plain text (rows)")


def run(args: argparse.Namespace) -> int:
    from ..data.cloze_writing import write_questions

    write_questions(args.inputs, args.output, sources=args.sources, filters=args.filters, forms=[args.form])
    return 0
