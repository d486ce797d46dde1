"""Evidence tables and their corrections, with scripted models."""

import csv
import json
import logging
import shutil
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from places import ROOT
from scripted import TRIALS, scripted_models

from biomedqa.cli.main import main
from biomedqa.data.documents import Document, FullText
from biomedqa.data.library import Library
from biomedqa.data.review.files import read_corrections
from biomedqa.literature import Column, Extraction, Literature
from biomedqa.literature.cells import in_digits
from biomedqa.literature.columns import as_columns, parse_column, read_template

COLUMNS = ["N=How many took part?", "comparator", "Drug=Which drug was given?"]
FIXTURES = ROOT / "tests" / "fixtures" / "review-1"


def table(papers=TRIALS, columns=COLUMNS, corrections=(), models=None):
    return Extraction(Literature(Library(papers, len(papers)), models or scripted_models()), columns, corrections)


def texts(extraction):
    return [[cell.text for cell in row.cells.values()] for row in extraction.rows()]


def save_corrections(path, *cells):
    cells = [{"column": "N", "review": "corrected", "answer": "7"} | cell for cell in cells]
    path.write_text(json.dumps({"format": "biomedqa-corrections", "version": 1, "cells": cells}))
    return path


def edit(path, changes):
    """Changes cells by their row's number and header, as a person would, and saves the rows in reverse."""
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        header = [cell.value for cell in book.active[1]]
        for (row, name), value in changes.items():
            book.active.cell(row + 2, header.index(name) + 1).value = value
        book.save(path)
        return
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    for (row, name), value in changes.items():
        rows[row][name] = value
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, sorted(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(reversed(rows))


def test_every_paper_gets_a_row_from_one_pass(caplog):
    models = scripted_models()
    with caplog.at_level(logging.INFO):
        extraction = table(models=models)
    assert texts(extraction) == [
        ["120", "placebo", "zorvatinib"],
        ["45", "not reported", "not reported"],
        ["no text to read"] * 3,
    ]
    assert len(models["extraction"].items) == 3 and "goes to the trained field sample_size" in caplog.text
    first, second, _ = extraction.rows()
    [quote] = first["N"].evidence
    assert TRIALS[0].text[quote.start : quote.end] == "120" and quote.sentence.startswith("We gave 120")
    assert (first["N"].doubtful, second["N"].doubtful) == (False, True)


def test_per_paper_ask_is_the_same_engine():
    results = list(Literature(TRIALS, scripted_models()).ask_each("How many took part?"))
    assert [(result.field, result.answer) for result in results[:2]] == [
        ("sample_size", "120"),
        ("sample_size", "Forty-five"),
    ]


def test_a_whole_paper_fills_from_its_methods_and_never_from_its_introduction():
    body = "An earlier trial had 900 adults with gout, and it compared the drug with placebo for a year.\n"
    sections = ((0, "Introduction"), (len(body), "Methods > Participants"))
    body += "We asked at three clinics in the north of the country, where we enrolled 64 adults with gout."
    [row] = table([Document("1", "A trial.", "It helped.", full_text=FullText(body, sections))]).rows()
    assert (row["N"].answer, row["N"].evidence[0].place, row["comparator"].text) == (
        "64",
        "Methods > Participants",
        "not reported",
    )


def test_the_kinds_of_column():
    paper = Document(
        "1",
        "A trial.",
        "We gave axib and byib, or placebo. Aspirin does not prevent stroke.",
        publication_types=("Meta-Analysis",),
    )
    columns = [
        Column(name="List", question="Which drug was given?", kind="list"),
        Column(name="Number", question="Which drug was given?", kind="number"),
        Column(name="Yes", question="Aspirin prevents stroke?", kind="yes/no"),
        Column(name="Choice", question="comparator", kind="choice", choices=("Active", "Inactive / placebo")),
        "study_design",
    ]
    assert texts(table([paper], columns)) == [["axib; byib", "not reported", "no", "Inactive", "Meta-Analysis"]]


@pytest.mark.parametrize(
    "text, digits",
    [
        ("Forty-five", "45"),
        ("One hundred and fifty-six", "156"),
        ("two thousand eleven", "2011"),
        ("1,006", "1006"),
        ("two three", "two three"),
        ("1,5", "1,5"),
        ("35-70", "35-70"),
    ],
)
def test_counts_become_digits(text, digits):
    assert in_digits(text) == digits


@given(st.integers(1, 10**9))
def test_thousands_marks_never_change_a_number(number):
    assert in_digits(f"{number:,}") == str(number)


def test_spreadsheets_keep_text_as_text_and_record_what_made_them(tmp_path):
    table().write([tmp_path / name for name in ("t.xlsx", "t.csv", "t.jsonl", "t.txt")])
    sheet, record = openpyxl.load_workbook(tmp_path / "t.xlsx")
    row = dict(zip((cell.value for cell in sheet[1]), sheet[2], strict=True))
    assert [row[name].value for name in ("PMID", "DOI", "First author", "Year", "N", "N: confidence")] == [
        "11",
        "10.5555/a",
        "Doe, Jo",
        2020,
        120,
        0.95,
    ]
    assert (row["Title"].value, row["Title"].data_type) == (TRIALS[0].title, "s")
    assert "filled by the trained field sample_size" in record["B1"].value
    first = next(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    made_with = json.loads((tmp_path / "t.jsonl").read_text().splitlines()[0])["made_with"]
    assert first["Title"] == f"'{TRIALS[0].title}" and json.loads(first["Made with"]) == made_with
    assert (
        set(made_with["models"]) == {"extraction", "factoid", "relevance"}
        and "zorvatinib" in (tmp_path / "t.txt").read_text()
    )


@pytest.mark.parametrize("name", ["t.xlsx", "t.csv"])
def test_a_persons_edits_survive_reruns_into_the_same_file(tmp_path, name):
    path = tmp_path / name
    table().write([path])
    assert read_corrections(path).cells == ()
    edit(path, {(0, "N"): "118", (0, "comparator"): None, (0, "Drug: status"): "OK", (1, "comparator"): "usual care"})
    # A new export, in another order and with a PMID gained, and a new column.
    papers = [TRIALS[2], replace(TRIALS[1], id="12"), TRIALS[0]]
    for _ in range(2):
        table(papers, [*COLUMNS, "country"], [path]).write([path])
    cells = {(cell.paper.pmid, cell.column): (cell.review, cell.answer) for cell in read_corrections(path).cells}
    assert cells == {
        ("11", "N"): ("corrected", "118"),
        ("11", "comparator"): ("cleared", ""),
        ("11", "Drug"): ("accepted", "zorvatinib"),
        ("12", "comparator"): ("corrected", "usual care"),
    }
    again = list(table(papers, (), [path]).rows())
    assert list(again[1].cells) == ["N", "comparator", "Drug", "country"]
    assert again[1]["comparator"].quotation == "Others had usual care."


def test_cells_of_papers_and_columns_that_are_gone_are_not_lost(tmp_path):
    path = tmp_path / "t.csv"
    table(
        corrections=[
            save_corrections(
                tmp_path / "c.json",
                {"paper": {"pmid": "11"}},
                {"paper": {"title": TRIALS[1].title}, "column": "Notes", "answer": "Ask Al"},
            )
        ]
    ).write([path])
    assert texts(table(TRIALS[1:], ["country"], [path])) == [
        ["not reported", "", "Ask Al"],
        ["no text to read", "", ""],
    ]
    table(TRIALS[1:], ["country"], [path]).write([path])
    assert len(read_corrections(tmp_path / "t.kept-1.csv").cells) == 2


@pytest.mark.parametrize(
    "key, quote, owner",
    [
        ({"pmid": "2", "title": "Another title"}, "", 1),
        ({"pmid": "9", "title": "A trial of quelatide in asthma"}, "", None),
        ({"doi": "10.5555/meeting", "title": "A trial of zorbamine in gout."}, "", 0),
        ({"doi": "10.5555/meeting", "title": "Velorin for sleep"}, "", None),
        ({"title": "Editorial"}, "", None),
        ({"title": "Editorial"}, "On  sleep", 3),
        ({"title": "A trial of zorbamine in gout"}, "A sentence of another paper.", None),
    ],
)
def test_a_correction_never_lands_on_another_paper(tmp_path, key, quote, owner):
    papers = [
        Document("1", "A trial of zorbamine in gout", "On gout.", doi="10.5555/meeting"),
        Document("2", "A trial of quelatide in asthma", "On asthma.", doi="10.5555/meeting"),
        Document("a:1", "Editorial", "On pain.", year="2001"),
        Document("a:2", "Editorial", "On sleep.", year="2002"),
    ]
    path = save_corrections(tmp_path / "c.json", {"paper": key, "quotes": [{"sentence": quote}]})
    assert [row[0] == "7" for row in texts(table(papers, corrections=[path]))] == [at == owner for at in range(4)]


def test_two_peoples_files_are_compared_and_never_overwrite_each_other(tmp_path, capsys):
    same = {"paper": {"pmid": "11"}, "column": "Drug"}
    ours = save_corrections(tmp_path / "jo.json", {"paper": {"pmid": "11"}}, same | {"answer": "a; B"})
    theirs = save_corrections(tmp_path / "al.json", {"paper": {"pmid": "11"}, "answer": "=8"}, same | {"answer": "b;a"})
    assert main(["compare", str(ours), str(theirs)]) == 0
    printed = capsys.readouterr()
    assert printed.out.splitlines()[1:] == ["11,,,N,7,'=8"] and "1 of the 2 cells" in printed.err
    with pytest.raises(ValueError, match="disagree on 1"):
        table(corrections=[ours, theirs])


@pytest.mark.parametrize("name", ["corrections.json", "table.csv", "table.xlsx"])
def test_files_of_version_1_still_open(tmp_path, name):
    """These stand for users' files. Mend the code when this fails, never the fixture."""
    extraction = table(
        columns=read_template(FIXTURES / "template.yaml"), corrections=[shutil.copy(FIXTURES / name, tmp_path)]
    )
    assert [[cell.review for cell in row.cells.values()] for row in extraction.rows()][0] == ["corrected", "", ""]
    assert texts(extraction)[0] == ["118", "Placebo", "zorvatinib"]


@pytest.mark.parametrize(
    "text, name, question",
    [
        ("N = How many?", "N", "How many?"),
        ("Scale=Was p = 0.05?", "Scale", "Was p = 0.05?"),
        ("What was the size (n=)?",) * 3,
        ("Was p = 0.05?",) * 3,
    ],
)
def test_a_columns_name_and_question(text, name, question):
    assert parse_column(text) == Column(name=name, question=question)


@pytest.mark.parametrize(
    "text, message",
    [
        ("columns: [{name: A, kind: essay}]", "Column 'A': kind should be"),
        ("columns: [{name: A, kind: choice}]", "go together"),
        ("columns: [{name: A, questoin: B}]", "questoin"),
        ("columns: [dose, Dose]", "Two columns"),
        ("columns: [Year]", "choose another"),
        ("version: 2\ncolumns: [dose]", "Upgrade"),
        ("- dose", "a template has"),
        ("columns: [", "not valid YAML"),
    ],
)
def test_a_templates_mistake_is_named(tmp_path, text, message):
    (tmp_path / "t.yaml").write_text(text)
    with pytest.raises(ValueError, match=message):
        as_columns(tmp_path / "t.yaml")


def test_the_default_models_on_the_examples(tmp_path):
    assert main(["extract", str(ROOT / "examples" / "trials.nbib"), "-o", str(tmp_path / "t.csv")]) == 0
    first = next(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert [first[name] for name in ("Sample size", "Comparator", "Comparator size")] == ["240", "placebo", "119"]
    assert first["Main finding"] == first["Main finding: quotation"] != ""
