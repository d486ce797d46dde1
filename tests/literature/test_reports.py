import csv
import json

import pytest
from lxml import html

from biomedqa.literature import Answer, Evidence, Paper, Result, write_report
from biomedqa.literature.reports.csv import as_text

SCRIPT = "<script>alert(1)</script>"
PAPER = Paper("7", "7", f"@{SCRIPT}", "2020", "J Test", retracted=True)
SENTENCE = f'=cmd [red]TNF-α[/red] \x1b[31m{SCRIPT}, "quoted".'
FOUND = Result(
    f"+Which {SCRIPT}?", "factoid", True, [Answer("TNF-α", 0.9, [Evidence(PAPER, SENTENCE, 30, 40, 45, 0.9)])]
)
MISSING = Result("-Why?", "summary", False, reason="No paper mentions it.")


def written(tmp_path, name, results=(FOUND, MISSING)):
    write_report(results, tmp_path / name, f"Read {SCRIPT}")
    return (tmp_path / name).read_bytes().decode()


def test_csv_opens_in_excel_as_text(tmp_path):
    text = written(tmp_path, "OUT.CSV")
    assert text.startswith("\ufeffquestion,") and text.count("\r\n") == text.count("\n") == 3
    found, missing = csv.DictReader(text[1:].splitlines())
    assert (found["question"], found["sentence"], found["title"]) == (
        f"'{FOUND.question}",
        f"'{SENTENCE}",
        f"'@{SCRIPT}",
    )
    assert [found[name] for name in ("answer", "pmid", "start", "end", "retracted")] == [
        "TNF-α",
        "7",
        "40",
        "45",
        "RETRACTED",
    ]
    assert (missing["question"], missing["answer"], missing["pmid"]) == ("'-Why?", "not found", "")


def test_cells_that_excel_would_convert_are_kept():
    kept = ["SEPT2", "MARCH1", "Oct-4", "1-2", "3/4", "2310009E13", "007", " =1"]
    assert [as_text(cell) for cell in kept] == [f"'{cell}" for cell in kept]
    assert [as_text(cell) for cell in ("JAK2", "MARK2", "12345678", "0.50", 3)] == [
        "JAK2",
        "MARK2",
        "12345678",
        "0.50",
        3,
    ]


def test_html_is_standalone_highlights_the_answer_and_keeps_text_as_text(tmp_path):
    page = html.fromstring(written(tmp_path, "out.html"))
    assert not page.xpath("//script | //link | //img | //*[@src]")
    assert page.xpath("//mark/text()") == ["TNF-α"] and page.xpath("//h2/text()") == [FOUND.question, "-Why?"]
    assert page.xpath("//a/@href") == ["https://pubmed.ncbi.nlm.nih.gov/7/"]
    assert all(text in page.text_content() for text in ("Retracted", "Not found. No paper mentions it.", SCRIPT))


def test_the_table_shows_markup_and_drops_escape_codes(tmp_path):
    text = written(tmp_path, "out.txt")
    assert "\x1b" not in text and all(part in text for part in ("[red]TNF-α[/red]", "RETRACTED", "40-45", "Not found"))


def test_json_lines_round_trip(tmp_path):
    rows = [json.loads(line) for line in written(tmp_path, "out.jsonl").splitlines()]
    assert [(row["found"], row["answer"]) for row in rows] == [(True, "TNF-α"), (False, None)]
    assert [Result.from_dict(row) for row in rows] == [FOUND, MISSING]


def test_every_output_has_a_summarys_short_answers(tmp_path):
    whole = Evidence(PAPER, "It is a cytokine.", 0, 0, 17, 0.8)
    results = [
        Result("What is it?", "summary", True, [Answer(whole.sentence, 0.8, [whole])], short_answers=FOUND.answers)
    ]
    rows = csv.DictReader(written(tmp_path, "out.csv", results)[1:].splitlines())
    assert [(row["type"], row["rank"], row["answer"]) for row in rows] == [
        ("summary", "1", "It is a cytokine."),
        ("short answer", "1", "TNF-α"),
    ]
    page = html.fromstring(written(tmp_path, "out.html", results))
    assert page.xpath("//h3/text()") == ["Summary", "TNF-α"] and not page.xpath("//script")
    assert "40-45" in written(tmp_path, "out.txt", results)
    assert [Result.from_dict(json.loads(written(tmp_path, "out.jsonl", results)))] == results


@pytest.mark.parametrize("name, listed", [("a.txt", False), ("a.html", False), ("a.csv", True), ("a.jsonl", True)])
def test_only_data_files_list_a_distant_runner_up(tmp_path, name, listed):
    distant = Answer("Distant", 0.02, FOUND.answers[0].evidence)
    results = [Result("Which?", "factoid", True, [*FOUND.answers, distant])]
    assert ("Distant" in written(tmp_path, name, results)) == listed


@pytest.mark.parametrize("name", ["a.txt", "a.html", "a.csv", "a.jsonl"])
def test_every_output_shows_the_verdict_what_a_paper_is_and_what_was_matched(tmp_path, name):
    def quoted(**fields):
        return [Evidence(Paper("8", "8", "A title.", "2021", "J", False, **fields), "It helped.", 0, 0, 10, 0.9)]

    result = Result(
        "Does Zorvex help?",
        "yesno",
        True,
        [
            Answer("yes", 0.5, quoted(authors=("Okafor N", "Li W"), concern=True)),
            Answer("no difference", 0.5, quoted()),
        ],
        verdict="mixed",
        related=quoted(kind="protocol"),
        matched={"Zorvex": ["zorvamab"]},
        suggestions={"helpp": "helps"},
    )
    text = written(tmp_path, name, [result]).lower()
    assert all(
        word in text for word in ("mixed", "no difference", "okafor", "concern", "protocol", "zorvamab", "helps")
    )
    assert Result.from_dict(json.loads(json.dumps(result.to_dict()))) == result


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"\.csv \(for Excel\)"):
        written(tmp_path, "out.xlsx")
