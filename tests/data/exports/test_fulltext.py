import gzip
import logging

import pdfs
import pytest

from biomedqa.data.exports import read_documents
from biomedqa.data.exports.fulltext.pdf import MAX_PAGES
from biomedqa.data.library import read_library

LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >> /ID [<33> <33>]"


def jats(body, pmid=7, back="", meta=""):
    ids = (
        f'<article-id pub-id-type="pmid">{pmid}</article-id><article-id pub-id-type="doi">10.5555/Z{pmid}</article-id>'
    )
    title = f"<title-group><article-title>Zorbamine <italic>in vivo</italic> {pmid}</article-title></title-group>"
    abstract = "<abstract><sec><title>Results</title><p>It worked.</p></sec></abstract>"
    front = f"<front><article-meta>{ids}{title}{meta}{abstract}</article-meta></front>"
    return f"<article>{front}<body>{body}</body><back>{back}</back></article>"


def cite(number):
    return f'<xref ref-type="bibr" rid="r">{number}</xref>'


@pytest.fixture
def open_pdf(tmp_path):
    def opened(content):
        (tmp_path / "a.pdf").write_bytes(content)
        [paper] = read_documents(tmp_path / "a.pdf")
        return paper

    return opened


def test_jats_gives_sections_and_captions_without_the_references(read):
    figure = "<fig><label>Figure 1.</label><caption><p>The flow.</p></caption></fig>"
    body = f"<sec><title>Methods</title><sec><title>Doses</title><p>One.{figure} Two.</p></sec></sec>"
    [paper] = read("a.nxml", jats(body, back="<ref-list><ref><p>Quelatide cures gout.</p></ref></ref-list>"))
    assert (paper.pmid, paper.doi) == ("7", "10.5555/z7")
    assert paper.text == "Zorbamine in vivo 7 RESULTS: It worked.\nOne. Two.\nThe flow."
    places = [paper.locate(paper.text.index(words))[0] for words in ("Zorb", "It", "Two", "The flow")]
    assert places == ["Title", "Abstract", "Methods > Doses", "Methods > Doses > Figure 1"]


@pytest.mark.parametrize(
    "marked, plain",
    [
        (f"12 mg<sup>{cite(3)}</sup> daily", "12 mg [3] daily"),
        (f"12 mg{cite('<sup>3</sup>')} daily", "12 mg [3] daily"),
        (f"in 2010{cite(3)}", "in 2010 [3]"),
        (f"12 mg.<sup>{cite(3)},{cite(4)}</sup> Then", "12 mg [3,4]. Then"),
        (f"12 mg{cite('<sup>3</sup>')}<sup>,</sup>{cite('<sup>4</sup>')}", "12 mg [3,4]"),
        (f"12 mg [{cite(3)}, {cite(4)}]", "12 mg [3, 4]"),
        ("2 × 10<sup>6</sup> cells", "2 × 10^6 cells"),
    ],
)
def test_a_citation_never_joins_a_number(read, marked, plain):
    assert read("a.xml", jats(f"<p>{marked}</p>"))[0].full_text.text == plain


def test_a_tables_cells_stand_with_their_headers(read):
    head = '<tr><th rowspan="2"/><th colspan="2">Zorbamine</th></tr><tr><th>5 mg</th><th>10 mg</th></tr>'
    rows = '<tr><td colspan="3">Severe</td></tr><tr><td>Nausea</td><td>3</td><td>8</td></tr>'
    table = f"<table-wrap><label>Table 2</label><table><thead>{head}</thead><tbody>{rows}</tbody></table></table-wrap>"
    [paper] = read("a.xml", jats(table))
    assert paper.text.endswith("\nNausea — Zorbamine, 5 mg: 3; Zorbamine, 10 mg: 8 (under “Severe”)")
    assert paper.locate(len(paper.text) - 1) == ("Table 2", None)


def test_a_gzipped_set_of_articles_with_a_retraction(tmp_path):
    link = '<related-article related-article-type="retraction-forward"/>'
    both = f"<pmc-articleset>{jats('<p>A.</p>', 7)}{jats('<p>B.</p>', 8, meta=link)}</pmc-articleset>"
    (tmp_path / "set.xml.gz").write_bytes(gzip.compress(both.encode()))
    assert [(paper.id, paper.retracted) for paper in read_library(tmp_path).documents] == [("7", False), ("8", True)]


def test_a_pdf_reads_across_columns_pages_and_tables(open_pdf):
    paper = open_pdf(pdfs.article())
    assert (paper.title, paper.doi) == (pdfs.TITLE, "10.5555/zorb.1")
    assert (
        paper.abstract == "We gave zorbamine or placebo to 120 adults with gout, and counted their attacks for a year."
    )
    expected = {
        "prevents stroke [1,2]. Gout is common, and few treatments are safe": ("Introduction", 1),
        "12 mg [3] and 2 x 10^6 cells, which the nurses at the clinic prepared": ("Methods", 1),
        "at least one dose until": ("Methods", 1),
        "dose until the last week": ("Methods", 2),
        "Nausea — Zorbamine: 9; Placebo: 2": ("Table 1", 2),
        "Aspirin does not prevent": ("Results", 2),
    }
    assert {words: paper.locate(paper.text.index(words)) for words in expected} == expected
    assert "Invented Medicine" not in paper.text and "cures gout" not in paper.text


@pytest.mark.parametrize("numbers_first", [True, False])
def test_a_manuscripts_line_numbers_are_left_out(open_pdf, numbers_first):
    lines = ["#Methods", *["the nurses gave each of the adults a dose of"] * 7, "12 mg a day."]
    numbered = [
        (pdfs.text(30, 600 - 13 * at, str(41 + at)), pdfs.column(70, 600 - 13 * at, [line]))
        for at, line in enumerate(lines)
    ]
    content = "".join(part for pair in numbered for part in pair[:: 1 if numbers_first else -1])
    paper = open_pdf(pdfs.pdf([pdfs.text(60, 700, pdfs.TITLE, 16) + content]))
    assert paper.full_text.text == " ".join(lines[1:])


def test_references_without_a_heading_are_left_out(open_pdf):
    prose = ["#Results", *["the attacks became rarer as the year went on and"] * 9, "then stopped."]
    entries = [f"{number}. Poe A, Moe B. Quelatide cures gout. Inv J 200{number}." for number in range(1, 6)]
    paper = open_pdf(pdfs.pdf([pdfs.text(60, 700, pdfs.TITLE, 16) + pdfs.column(60, 650, prose + entries)]))
    assert paper.text.endswith("then stopped.")


@pytest.mark.parametrize(
    "content, reason",
    [
        (pdfs.pdf(["0 0 99 99 re f"] * 3), "probably a scan"),
        (pdfs.pdf([pdfs.text(60, 700, pdfs.TITLE)], LOCK), "encrypted"),
        (pdfs.article()[:300], "damaged"),
        (b"<html>Sign in to read this paper</html>", "damaged"),
        (pdfs.pdf([""] * (MAX_PAGES + 1)), f"the limit is {MAX_PAGES}"),
    ],
    ids=["scan", "encrypted", "cut", "no PDF", "long"],
)
def test_an_unreadable_pdf_is_named_and_the_others_go_on(tmp_path, caplog, content, reason):
    (tmp_path / "bad.pdf").write_bytes(content)
    with pytest.raises(ValueError, match=f"bad.pdf.*{reason}"):
        read_library(tmp_path)
    (tmp_path / "good.PDF").write_bytes(pdfs.article())
    with caplog.at_level(logging.WARNING):
        library = read_library(tmp_path)
    assert [paper.title for paper in library.documents] == [pdfs.TITLE]
    assert "bad.pdf" in caplog.text and reason in caplog.text and "skipped: 1" in library.summary()


@pytest.mark.parametrize(
    "title, doi, papers",
    [
        (pdfs.TITLE[:34], "10.5555/zorb.1", 1),
        (pdfs.TITLE + ".", "", 1),
        (pdfs.TITLE, "10.5555/other", 2),
        ("Quelatide in asthma", "10.5555/zorb.1", 2),
    ],
)
def test_a_pdf_joins_its_record_and_no_other(tmp_path, title, doi, papers):
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "a.pdf").write_bytes(pdfs.article())
    (tmp_path / "z.ris").write_text(
        f"TY  - JOUR\nTI  - {title}\nAB  - The record's.\nDO  - {doi}\nN1  - PMID: 77\nER  - \n"
    )
    documents = read_library(tmp_path).documents
    [record] = [paper for paper in documents if paper.pmid == "77"]
    assert (len(documents), record.title, record.abstract) == (papers, title, "The record's.")
    assert record.extent == ("full text" if papers == 1 else "abstract")


def test_real_pdfs_join_their_xml(real_data):
    library = read_library(real_data / "fulltext" / "pdf")
    assert (library.records, len(library.documents)) == (16, 8)
    assert all(paper.authors and paper.full_text for paper in library.documents)
