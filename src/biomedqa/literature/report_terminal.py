"""Results as tables for a terminal."""

import re
from collections.abc import Iterable
from typing import IO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from .results import Answer, Evidence, Result
from .sections import Section, sections

_QUOTES = 3  # an answer; files hold them all


def _plain(text: str, style: str = "") -> Text:
    """Text that can carry neither markup nor terminal escape codes."""
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text), style)


def _source(evidence: Evidence) -> Text:
    label = _plain(evidence.paper.id, "cyan")
    if evidence.paper.retracted:
        label.append("\nRETRACTED", "bold red")
    return label.append(f"\n{evidence.start}-{evidence.end}", "dim")


def _quote(evidence: Evidence) -> Text:
    before, answer, after = evidence.parts
    return Text.assemble(_plain(before), _plain(answer, "bold yellow" if before or after else ""), _plain(after))


def _add_answer(table: Table, answer: Answer, is_summary: bool) -> None:
    # A summary is its quotations, so it is not printed twice.
    shown = answer.evidence if is_summary else answer.evidence[:_QUOTES]
    lead = [_plain("summary" if is_summary else answer.answer, "bold"), Text(f"{answer.score:.2f}")]
    for evidence in shown:
        table.add_row(*lead, _source(evidence), _quote(evidence))
        lead = [Text(), Text()]
    if rest := dict.fromkeys(evidence.paper for evidence in answer.evidence[len(shown) :]):
        names = ", ".join(paper.id + (" (RETRACTED)" if paper.retracted else "") for paper in rest)
        table.add_row(*lead, Text("also"), _plain(names, "cyan"))
    table.add_section()


def _table(section: Section) -> Table:
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False)
    table.add_column("Answer", max_width=24, overflow="fold")
    table.add_column("Score", no_wrap=True)
    table.add_column("PMID", max_width=20, min_width=9, overflow="fold")
    table.add_column("Sentence", overflow="fold")
    for result in section.found:
        for answer in result.main_answers:
            _add_answer(table, answer, result.type == "summary")
        for answer in result.short_answers[:1]:
            _add_answer(table, answer, is_summary=False)
    return table


def write_terminal(results: Iterable[Result], file: IO[str], source: str) -> None:
    console = Console(file=file, highlight=False)
    for section in sections(results):
        console.print(_plain(section.first.question, "bold"))
        console.print(_plain(f"Type: {section.type_label}. {section.coverage} {section.sides}".strip(), "dim"))
        if section.found:
            console.print(_table(section))
        else:
            console.print(_plain(f"Not found. {'' if section.first.paper else section.first.reason}".strip(), "bold"))
        console.print()
