"""The arguments of every command. `biomedqa.cli` has a module for each that carries it out."""

import argparse
import re
from collections.abc import Sequence
from importlib.metadata import version

_EXPORTS = (
    "files or folders: PubMed format or XML, RIS, CSV, Excel, PDF, PMC XML, PubTator, BioC, JSON, text or a library"
)
_ROWS = "flat rows (JSON Lines, JSON, CSV, Parquet or hub:OWNER/NAME:CONFIG:SPLIT)"
_SERVER = "your language model's server, as http://HOST:PORT/v1#MODEL"
_INPUTS = (
    *("input", "inputs", "gold", "predictions", "exports", "abstracts", "questions", "names", "corrections"),
    *("first", "second", "pmids", "train", "dev"),
)


def _years(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{4})? ?([-–:]|\.\.)? ?(\d{4})?", text.strip())
    if not found or not (found[1] or found[3]) or found[1] and found[3] and found[1] > found[3]:
        raise argparse.ArgumentTypeError("must be like 2015-2020, 2015- or 2020")
    return int(found[1] or 0), int(found[3] or (9999 if found[2] else found[1]))


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError("must be between 0 and 1")
    return float(text)


def _add_running(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="such as cpu or cuda:1 (a GPU if there is one)")
    parser.add_argument(
        "--precision",
        choices=("auto", "fp32", "int8", "bf16", "fp16"),
        help="fp32 is exact (auto: int8 on a CPU for a model that was checked in it, or else fp32)",
    )


def _add_answering(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", action="append", default=[], help=f"a folder, a hub id or {_SERVER} (the starter); may be repeated"
    )
    parser.add_argument("--task", help="what flat rows ask for, such as factoid-qa (the model's own)")
    parser.add_argument(
        "--columns", action="append", default=[], metavar="OURS=YOURS", help="such as question=query,context=passage"
    )
    _add_running(parser)
    bioasq = parser.add_argument_group("BioASQ")
    bioasq.add_argument("--abstracts", nargs="+", metavar="EXPORT", help="read whole abstracts in place of snippets")
    bioasq.add_argument("--recogniser", metavar="MODEL", help="a token-classification model, for an answer generator")
    bioasq.add_argument("--languagetool", metavar="URL", help="your LanguageTool server, for an answer generator")


def _add_names(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--names", action="append", default=[], metavar="FILE", help="your own other names for things; may be repeated"
    )


def _add_checkpoint(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "checkpoint",
        metavar="CHECKPOINT",
        help="a run's folder, an adapter, a hub id, or a task's name for its starter",
    )
    parser.add_argument("--task", help="only for a SQuAD checkpoint, which names none: factoid-qa or list-qa")


def _add_reviewing(parser: argparse.ArgumentParser, outputs: str) -> None:
    parser.add_argument(
        "-o", "--output", action="append", default=[], metavar="FILE", help=f"{outputs}; may be repeated"
    )
    parser.add_argument("--format", choices=("table", "jsonl", "csv", "html"), help="for standard output (table)")
    _add_merged(parser)
    _add_names(parser)
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="[TYPE=]MODEL",
        help=f"in place of a starter: a checkpoint, as in relevance=MODEL, or {_SERVER}; may be repeated",
    )
    _add_running(parser)
    only = parser.add_argument_group("which papers")
    only.add_argument("--years", "--year", type=_years, metavar="FIRST-LAST", help="such as 2015-2020, 2015- or 2020")
    only.add_argument(
        "--publication-type",
        action="append",
        default=[],
        metavar="TYPE",
        help='such as "clinical trial"; may be repeated',
    )
    only.add_argument(
        "--ids", action="append", default=[], metavar="IDS|FILE", help="PMIDs or DOIs between commas, or a file of them"
    )


def _add_merged(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--merged", metavar="FILE", help="write a CSV of the records that were merged as one paper")


def _ask(parser: argparse.ArgumentParser) -> None:
    parser.usage = '%(prog)s "QUESTION" EXPORT... [options]\n       %(prog)s --questions FILE EXPORT... [options]'
    parser.add_argument(
        "inputs", nargs="+", metavar="QUESTION EXPORT", help=f"the question in quotation marks, then {_EXPORTS}"
    )
    parser.add_argument("-q", "--questions", metavar="FILE", help="one question a line, or CSV or JSON Lines")
    parser.add_argument("--per-paper", action="store_true", help="one row for every paper and question")
    parser.add_argument("--type", help="factoid, list, yesno, summary, papers or cloze (inferred)")
    parser.add_argument(
        "--candidates", action="append", default=[], metavar="NAMES", help='for a cloze question: "warfarin; aspirin"'
    )
    parser.add_argument(
        "--threshold", type=_share, help='confidence under which the answer is "not found"; 0 gives the best guess'
    )
    parser.add_argument(
        "--passages", type=int, metavar="N", help="most sentences to judge (40; 60 for yes/no; lists read on)"
    )
    _add_reviewing(parser, ".csv, .jsonl, .html, .txt, or .ris for the answering papers")


def _extract(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("exports", nargs="+", metavar="EXPORT", help=_EXPORTS)
    parser.add_argument("--template", metavar="NAME|FILE", help="the columns (trial, unless --column is given)")
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar='"NAME=QUESTION"',
        help="a question or a field; may be repeated",
    )
    parser.add_argument(
        "--corrections",
        action="append",
        default=[],
        metavar="FILE",
        help="what the page saved, or the table as edited in a spreadsheet; may be repeated",
    )
    _add_reviewing(parser, ".xlsx, .csv, .jsonl, .txt, or .html for the review page")


def _compare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="CORRECTIONS", help="one person's .json, .xlsx or .csv")
    parser.add_argument("second", metavar="CORRECTIONS", help="the other's")
    parser.add_argument("-o", "--output", metavar="FILE.csv", help="where to write (standard output)")


def _index(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("exports", nargs="+", metavar="EXPORT", help=_EXPORTS)
    parser.add_argument("-o", "--output", required=True, metavar="LIBRARY", help="a new file, or a library to add to")
    _add_merged(parser)


def _predict(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help=f"{_ROWS}, or a BioASQ file")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="where to write; a stopped run resumes (standard output)"
    )
    parser.add_argument(
        "--exports",
        nargs="+",
        metavar="EXPORT",
        help="BioASQ Phase A+: papers to search for questions without snippets",
    )
    _add_names(parser)
    _add_answering(parser)


def _evaluate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", nargs="+", metavar="GOLD", help=f"{_ROWS} with answers, or BioASQ or SQuAD files")
    parser.add_argument(
        "--predictions", action="append", nargs="+", default=[], metavar="FILE", help="what `predict` wrote"
    )
    parser.add_argument("--json", action="store_true", help="print one flat object of fractions")
    parser.add_argument("--report", metavar="FILE.html", help="plots, and the questions on which models differ")
    _add_answering(parser)


def _train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--recipe", required=True, metavar="NAME|FILE", help="a shipped recipe, or a YAML file")
    parser.add_argument("--show", action="store_true", help="print every setting and stop")
    parser.epilog = "Any setting can follow as a flag: --train FILE... --dev FILE... --output DIR --epochs 2"


def _build_cloze(parser: argparse.ArgumentParser) -> None:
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
    parser.add_argument("--pmids", metavar="FILE", help="use only the abstracts whose PMIDs this file lists")
    parser.add_argument("--form", choices=("rows", "plain"), default="rows", help="BioMRC's rows, or plain text (rows)")


def _export(parser: argparse.ArgumentParser) -> None:
    _add_checkpoint(parser)
    parser.add_argument("output", metavar="OUT", help="a new or empty folder")


def _push(parser: argparse.ArgumentParser) -> None:
    _add_checkpoint(parser)
    parser.add_argument("repo_id", metavar="REPO_ID", help="owner/name on the hub")
    visibility = parser.add_mutually_exclusive_group()
    visibility.add_argument(
        "--public", dest="private", action="store_const", const=False, help="make a new repository public"
    )
    visibility.add_argument(
        "--private", action="store_const", const=True, help="the default; given outright, it also refuses a public one"
    )
    parser.add_argument("--revision", metavar="BRANCH", help="the branch to commit to (default: main)")
    parser.add_argument("-m", "--message", help="the commit message")
    parser.epilog = "Log in first with `hf auth login`, or set HF_TOKEN."


_COMMANDS = {
    "ask": (_ask, "answer questions from your own PubMed export"),
    "extract": (_extract, "fill an evidence table: a row a paper, a column a question"),
    "compare": (_compare, "list where two people's corrections of a table disagree"),
    "index": (_index, "store papers as a library that opens at once"),
    "predict": (_predict, "answer a file of questions, or a BioASQ test set"),
    "evaluate": (_evaluate, "score models or predictions against gold answers"),
    "train": (_train, "train a model from a recipe"),
    "build-cloze": (_build_cloze, "make cloze questions from annotated abstracts"),
    "export": (_export, "write a checkpoint as one self-contained folder"),
    "push": (_push, "publish a checkpoint on the Hugging Face Hub"),
}


def parse_flags(flags: Sequence[str]) -> dict[str, str | list[str] | bool]:
    """`--head-lr 1e-3 --train a b --cpu` as a recipe's settings. The recipe's model decides which exist."""
    values: dict[str, list[str]] = {}
    for word in flags:
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            member, dot, setting = name.rpartition(".")
            current = values[member + dot + setting.replace("-", "_")] = [value] if equals else []
        elif not values:
            raise ValueError(f"Unexpected {word!r}. Settings look like --epochs 3.")
        else:
            current.append(word)
    return {name: (words if len(words) > 1 else words[0]) if words else True for name, words in values.items()}


def parse_arguments(words: Sequence[str] | None = None) -> argparse.Namespace:
    """The arguments, with the command's `module`. Exits on a mistake, `--help` or `--version`."""
    parser = argparse.ArgumentParser(prog="biomedqa", description="Biomedical question answering.")
    parser.add_argument("--version", action="version", version=version("biomedqa"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (add_arguments, summary) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".", allow_abbrev=False)
        command.set_defaults(module=f"biomedqa.cli.{name.replace('-', '_')}")
        add_arguments(command)
    args, flags = parser.parse_known_args(words)
    if flags and "recipe" not in args:
        parser.error(f"unrecognized arguments: {' '.join(flags)}")
    try:
        args.settings = parse_flags(flags)
    except ValueError as error:
        parser.error(str(error))
    return args


def input_files(args: argparse.Namespace) -> list[str]:
    """The inputs that can only be plain paths. A command checks the rest, such as wildcards and hub names, itself."""
    given = vars(args) | {"predictions": [name for group in vars(args).get("predictions", ()) for name in group]}
    given |= {name: args.settings.get(name) for name in ("train", "dev")}
    if args.module.endswith(".ask") and not args.questions:
        given["inputs"] = args.inputs[1:]
    values = [given[name] for name in _INPUTS if given.get(name) and given[name] is not True]
    names = [name for value in values for name in ([value] if isinstance(value, str) else value)]
    return [name for name in names if not re.search(r"[*?[$~%]|^(hub:|biomrc:|none$|null$|-$)", name)]
