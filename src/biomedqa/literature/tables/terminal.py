"""The table in a terminal: a block for each paper, since its columns would not fit side by side."""

from typing import IO

from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from ..cells import Cell
from ..reports.terminal import plain, quoted
from .table import Table, filled_by


def _shown(cell: Cell) -> Text:
    """The answer and its confidence, with each of its sentences below."""
    score = cell.review or f"{cell.score:.2f}{', doubtful' * cell.doubtful}"
    lines = [
        plain(cell.answer, "bold") + plain(f" ({score}) {cell.note}".rstrip(), "yellow" if cell.doubtful else "dim")
    ]
    for quote in {quote.sentence: quote for quote in cell.evidence}.values():
        sentence = Text() if quote.sentence == cell.answer else Text.assemble("“", quoted(quote), "” ", style="dim")
        lines.append(sentence + plain(quote.place, "cyan"))
    return Text("\n").join(filter(None, lines))


def write_terminal(table: Table, file: IO[str]) -> None:
    console = Console(file=file, highlight=False)
    for column in table.columns:
        if column.question != column.field:
            console.print(plain(f"{column.name}: {column.question} Filled by {filled_by(column)}.", "dim"))
    for row in table.rows:
        paper = row.paper
        facts = [paper.id, paper.byline, paper.year, paper.doi, f"{paper.read} read", *map(str.upper, paper.flags)]
        console.print(
            plain(paper.title, "bold"),
            plain(" · ".join(filter(None, facts)), "red" if paper.warning else "cyan"),
            sep="\n",
        )
        grid = Grid(box=None, pad_edge=False, show_header=False)
        grid.add_column(max_width=18, overflow="fold")
        grid.add_column(overflow="fold")
        for name, cell in row.cells.items():
            if cell.status == "filled":
                grid.add_row(plain(name), _shown(cell))
        if grid.rows:
            console.print(grid)
        for status in ("not reported", "no text to read", "no usable reply"):
            if empty := [name for name, cell in row.cells.items() if cell.status == status]:
                console.print(plain(f"{status.capitalize()}: {', '.join(empty)}.", "dim"))
        console.print()
