"""The table for a spreadsheet: the papers and answers first, then each cell's details."""

import csv
import json
import re
from collections.abc import Iterator
from typing import IO

from ...data.review.sheet import CHECKS, DETAILS, PAPER_HEADERS, RECORD, checks
from ...data.tables import as_text
from ..cells import Cell, Row
from .table import Table, filled_by, key_of

_LONGEST_CELL = 32_767  # Excel's limit
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FILLS = {"doubtful": "FFF2CC", "accepted": "E2F0D9", "corrected": "DDEBF7", "cleared": "DDEBF7"}


def _plain(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)[:_LONGEST_CELL]


def _status(cell: Cell) -> str:
    return cell.review or "doubtful" * cell.doubtful


def header(table: Table) -> list[str]:
    names = [column.name for column in table.columns]
    return [*PAPER_HEADERS, *names, *(f"{name}: {detail}" for name in names for detail in DETAILS), CHECKS, RECORD]


def row_checks(row: Row) -> str:
    return checks({name: _plain(cell.text) for name, cell in row.cells.items()})


def paper_values(row: Row) -> list[str]:
    paper = row.paper
    flags = "; ".join(paper.flags)
    return [paper.pmid, paper.doi, "".join(paper.authors[:1]), paper.year, key_of(paper).title, flags, paper.read]


def _grid(table: Table) -> Iterator[tuple[Row, list[str]]]:
    record = json.dumps(table.record, ensure_ascii=False)
    for row in table.rows:
        values = [*paper_values(row), *(cell.text for cell in row.cells.values())]
        for cell in row.cells.values():
            places = " | ".join(dict.fromkeys(filter(None, [*(quote.place for quote in cell.evidence), cell.note])))
            values += [cell.quotation, places, "" if cell.score is None else f"{cell.score:.2f}", _status(cell)]
        yield row, list(map(_plain, [*values, row_checks(row), record]))
        record = ""


def write_csv(table: Table, file: IO[str]) -> None:
    file.write("\ufeff")  # Excel needs it to read UTF-8
    writer = csv.writer(file)
    writer.writerow(map(as_text, header(table)))
    writer.writerows(map(as_text, values) for _, values in _grid(table))


def write_xlsx(table: Table, file: IO[bytes]) -> None:
    import openpyxl  # it takes a while to import, and few runs need it
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.utils import get_column_letter

    book = openpyxl.Workbook(write_only=True)
    sheet, about = book.create_sheet("Table"), book.create_sheet("Record")
    names, first, count = header(table), len(PAPER_HEADERS), len(table.columns)
    numbers = {first + at for at, column in enumerate(table.columns) if column.kind == "number"}
    numbers |= {at for at, name in enumerate(names) if name == "Year" or name.endswith(": confidence")}
    fills = {status: PatternFill("solid", fgColor=colour) for status, colour in _FILLS.items()}
    wrapped, bold = Alignment(wrap_text=True, vertical="top"), Font(bold=True)

    def text_cell(text: str) -> WriteOnlyCell:
        cell = WriteOnlyCell(sheet, _plain(text) or None)
        # Or else a text that starts with = would be run.
        cell.data_type = "s" if text else "n"
        return cell

    for at, name in enumerate(names):
        is_wide = name in ("Title", "Main finding") or name.endswith(": quotation")
        dimension = sheet.column_dimensions[get_column_letter(at + 1)]
        dimension.width = 50 if is_wide else 12 if at in numbers or at < first else 26
        dimension.hidden = name in (CHECKS, RECORD)
    sheet.freeze_panes = "B2"
    heads = list(map(text_cell, names))
    for cell in heads:
        cell.font, cell.alignment = bold, wrapped
    sheet.append(heads)
    rows = 1
    for rows, (row, values) in enumerate(_grid(table), 2):  # noqa: B007
        cells = [
            WriteOnlyCell(sheet, float(text))
            if at in numbers and re.fullmatch(r"\d{1,12}(\.\d{1,2})?", text)
            else text_cell(text)
            for at, text in enumerate(values)
        ]
        for at, own in enumerate(row.cells.values()):
            cells[first + at].alignment = wrapped
            if status := _status(own):
                cells[first + at].fill = fills[status]
            if link := next((quote.link for quote in own.evidence if quote.link), ""):
                cells[first + count + at * len(DETAILS) + DETAILS.index("where")].hyperlink = link
        sheet.append(cells)
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(names))}{rows}"

    about.column_dimensions["A"].width, about.column_dimensions["B"].width = 28, 90
    lines = [
        (column.name, f"{column.question} ({column.kind}), filled by {filled_by(column)}") for column in table.columns
    ]
    for name, value in table.record.items():
        entries = [f"{key}: {own}" for key, own in value.items()] if isinstance(value, dict) else [value]
        lines += [(name, str(entry)) for entry in entries if name != "columns"]
    for line in lines:
        about.append(list(map(text_cell, line)))
    book.save(file)
