"""Results as tables for a terminal."""

import re
from collections.abc import Iterable
from typing import IO

from rich import box
from rich.console import Console
from rich.style import Style
from rich.table import Table
from rich.text import Text

from ..results import Evidence, Result
from .sections import Section, sections

_QUOTES = 3  # an answer; files hold them all


def plain(text: str, style: str = "") -> Text:
    """Text that can carry neither markup nor terminal escape codes."""
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text), style)


def _source(evidence: Evidence) -> Text:
    label = plain(evidence.paper.id, "cyan")
    if byline := f"{evidence.paper.byline} {evidence.paper.year}".strip():
        label.append("\n").append(plain(byline, "dim"))
    for flag in evidence.paper.flags:
        label.append(f"\n{flag.upper()}", "bold red" if flag == evidence.paper.warning else "bold")
    label.append("\n").append(plain(evidence.place or f"{evidence.start}-{evidence.end}", "dim"))
    if evidence.link:
        label.stylize(Style(link=evidence.link))
    return label


def quoted(evidence: Evidence) -> Text:
    before, answer, after = evidence.parts
    return Text.assemble(plain(before), plain(answer, "bold yellow" if before or after else ""), plain(after))


def _add_answer(
    table: Table, name: str, score: str, quotes: list[Evidence], limit: int | None = _QUOTES, source: str = ""
) -> None:
    shown = quotes[:limit]
    if not quotes:
        table.add_row(plain(name, "bold"), score, plain(source), Text("From the record's publication type.", "dim"))
    lead = [plain(name, "bold"), Text(score)]
    for evidence in shown:
        table.add_row(*lead, _source(evidence), quoted(evidence))
        lead = [Text(), Text()]
    if rest := dict.fromkeys(evidence.paper for evidence in quotes[len(shown) :]):
        names = ", ".join(paper.id + "".join(f" ({flag.upper()})" for flag in paper.flags) for paper in rest)
        table.add_row(*lead, Text("also"), plain(names, "cyan"))
    table.add_section()


def _table(section: Section) -> Table:
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False)
    table.add_column("Answer", max_width=24, overflow="fold")
    table.add_column("Score", no_wrap=True)
    table.add_column("PMID", max_width=20, min_width=9, overflow="fold")
    table.add_column("Sentence", overflow="fold")
    for result in section.found:
        for answer in result.main_answers:
            if result.type == "summary":
                # A summary is its quotations, so it is not printed twice.
                _add_answer(table, "summary", f"{answer.score:.2f}", answer.evidence, limit=None)
            else:
                source = result.paper.id if result.paper else ""
                _add_answer(table, answer.answer, f"{answer.score:.2f}", answer.evidence, source=source)
        for answer in result.short_answers[:1]:
            _add_answer(table, answer.answer, f"{answer.score:.2f}", answer.evidence)
    if section.related:
        _add_answer(table, "no finding", "", section.related)
    return table


def write_terminal(results: Iterable[Result], file: IO[str], source: str) -> None:
    console = Console(file=file, highlight=False)
    for section in sections(results):
        console.print(plain(section.first.question, "bold"))
        console.print(plain(f"Type: {section.type_label}. {section.coverage}", "dim"))
        if section.wording:
            console.print(plain(section.wording))
        if not section.found:
            console.print(plain(f"Not found. {'' if section.first.paper else section.first.reason}".strip(), "bold"))
        if section.sides:
            console.print(plain(section.sides, "bold"))
        if section.found or section.related:
            console.print(_table(section))
        console.print()
