import datetime
import io
import zipfile

import openpyxl
import pytest


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def with_part(content, name, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part == name else old.read(part))
    return file.getvalue()


SHEET = "xl/worksheets/sheet1.xml"
ROWS = [["Title", "Abstract"], ["A", "One."], ["B", "Two."]]


def test_every_visible_sheet_of_papers_is_read(read):
    included = [
        ["Abstracts"],
        [],
        [None, "PMID", "Title", "Abstract", "Date", "Retracted"],
        [None, 77, "A", "One._x000D_\nMore.", datetime.date(2020, 5, 1), True],
    ]
    papers = read("a.xlsx", workbook(notes=[["Read me"]], included=included, later=ROWS[::2], hidden=ROWS))
    assert [(one.id, one.text, one.year, one.retracted) for one in papers] == [
        ("77", "A One. More.", "2020", True),
        ("a.xlsx:2", "B Two.", "", False),
    ]


def test_a_wrongly_declared_size_loses_no_row(read):
    content = with_part(workbook(papers=ROWS), SHEET, lambda xml: xml.replace(b'ref="A1:B3"', b'ref="A1:A1"'))
    assert [paper.text for paper in read("a.xlsx", content)] == ["A One.", "B Two."]


@pytest.mark.parametrize(
    "change, message",
    [(lambda xml: xml + b" " * 20_000_000, "limit of 100 times its size"), (lambda xml: xml[:-200], "not a readable")],
)
def test_a_bomb_or_a_damaged_workbook_is_refused(read, change, message):
    with pytest.raises(ValueError, match=f"a.xlsx.*{message}"):
        read("a.xlsx", with_part(workbook(papers=ROWS), SHEET, change))


def test_a_workbook_without_abstracts_gets_advice(read):
    with pytest.raises(ValueError, match="no column named Abstract"):
        read("a.xlsx", workbook(papers=[["PMID", "Title"], [1, "A"]]))


@pytest.mark.parametrize(
    "cell, authors",
    [
        ("Doe, Jo; van Roe, A. B.; ", ("Doe, Jo", "van Roe, A. B.")),
        ("Doe, J. and Roe, A.", ("Doe, J.", "Roe, A.")),
        ("Doe J., van Roe A.B.", ("Doe J.", "van Roe A.B.")),
        ("Doe J, Roe AB.", ("Doe J", "Roe AB")),
        ("Doe, J., Roe, A.B.", ("Doe, J.", "Roe, A.B.")),
        ("Jo Doe|Al Roe", ("Jo Doe", "Al Roe")),
        ("van Roe, Anna Maria", ("van Roe, Anna Maria",)),
    ],
)
def test_a_cell_of_authors_is_split(read, cell, authors):
    assert read("a.csv", f'Abstract,Authors\nText.,"{cell}"\n')[0].authors == authors
