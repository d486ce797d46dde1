"""The same two papers in every format, clean and as people save them."""

import gzip
import json
import os

import pytest

from biomedqa.data.documents import Document
from biomedqa.data.exports import read_documents
from biomedqa.data.library import read_library

PAPERS = [
    ("101", "Aspirin and TNF-α.", "Aspirin did not lower TNF-α, in mice. It was safe."),
    ("102", "Heparin.", "It works."),
]
(_, TITLE, ABSTRACT), _ = PAPERS
BIOC = [
    {"id": pmid, "passages": [{"infons": {"type": "title"}, "text": title}, {"infons": {}, "text": abstract}]}
    for pmid, title, abstract in PAPERS
]
ROWS = [{"PMID": int(pmid), "Title": title, "Abstract": abstract} for pmid, title, abstract in PAPERS]


def pubmed_xml(*articles):
    doctype = '<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle, 2099//EN" "pubmed_990101.dtd">'
    return f'<?xml version="1.0"?>\n{doctype}\n<PubmedArticleSet>\n{"".join(articles)}</PubmedArticleSet>\n'


def article(pmid, title, sections, inside="", after=""):
    body = f"<Article><ArticleTitle>{title}</ArticleTitle><Abstract>{sections}</Abstract>{inside}</Article>{after}"
    return f"<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID>{body}</MedlineCitation></PubmedArticle>\n"


FILES = {
    "pubmed.txt": f"PMID- 101\nTI  - {TITLE}\nAB  - Aspirin did not lower TNF-α, \n      in mice. It was safe.\n\n"
    "PMID- 102\nTI  - Heparin.\nAB  - It works.\n",
    "pubmed.xml": pubmed_xml(*(article(p, t, f"<AbstractText>{a}</AbstractText>") for p, t, a in PAPERS)),
    "no_last_er.ris": f"TY  - JOUR\nT1  - {TITLE}\nN2  - Aspirin did not lower TNF-α,\nin mice.\nN2  - It was safe.\n"
    "DB  - PubMed\nAN  - 101\nER  -\nTY  - JOUR\nTI  - Heparin.\nAB  - It works.\nUR  - https://pubmed.ncbi.nlm.nih.gov/102/\n",
    "papers.pubtator": "".join(f"{p}|t|{t}\n{p}|a|{a}\n" for p, t, a in PAPERS),
    "bioc.xml": "<collection>\n"
    + "".join(
        f"<document><id>{p}</id><passage><text>{t}</text></passage><passage><text>{a}</text></passage></document>\n"
        for p, t, a in PAPERS
    )
    + "</collection>",
    "bioc.json": json.dumps({"source": "x", "documents": BIOC}, indent=1),
    "pubtator3.json": json.dumps({"PubTator3": BIOC}),
    "bioc_list.json": json.dumps(BIOC),
    "bioc.jsonl": "\n".join(map(json.dumps, BIOC)),
    "rows.jsonl": "\n".join(map(json.dumps, ROWS)),
    "rows.json": json.dumps(ROWS, indent=1),
    "commas.csv": f'pmid,title,abstract\n101,{TITLE},"{ABSTRACT}"\n102,Heparin.,It works.\n',
    "excel.csv": f"My search;;\n;;\nPubMed ID;Article Title; ABSTRACT \n101.0;{TITLE};{ABSTRACT}\n;;\n"
    "PMID: 102;Heparin.;It works.\n",
    "cochrane.txt": "".join(f"Record #1 of 2\nTI: {t}\nPM: PUBMED {p}\nAB: {a}\n" for p, t, a in PAPERS),
    "by_row.csv": "".join(f'"TITLE","{t}"\n"ABSTRACT","{a}"\n"MEDLINE PMID","{p}"\n' for p, t, a in PAPERS),
    "tabs.txt": f"PM\tTI\tAB\n101\t{TITLE}\t{ABSTRACT}\n102\tHeparin.\tIt works.\n",
}
SAVED = {
    "clean": lambda name, text: (name, text.encode()),
    "bom and crlf": lambda name, text: (name, ("\ufeff" + text.replace("\n", "\r\n")).encode()),
    "blank lines": lambda name, text: (name, text.replace("\n", "\n\n").encode()),
    "gzip in capitals": lambda name, text: (f"{name.upper()}.GZ", gzip.compress(text.encode())),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_papers(read, name, saved):
    assert [(one.pmid, one.title, one.abstract) for one in read(*SAVED[saved](name, FILES[name]))] == PAPERS


@pytest.mark.parametrize("name", FILES)
def test_a_cut_gzip_is_an_error_that_names_the_file(read, name):
    with pytest.raises(ValueError, match=f"{name}.gz.*cut short"):
        read(f"{name}.gz", gzip.compress(FILES[name].encode())[:-12])


@pytest.mark.parametrize("name", [name for name in FILES if name.endswith(("xml", "json", "jsonl"))])
def test_cut_json_or_xml_is_an_error_that_names_the_file(read, name):
    with pytest.raises(ValueError, match=f"{name}.*cut short"):
        read(name, FILES[name][:-25])


@pytest.mark.parametrize(
    "name, content, advice",
    [
        ("csv-search.csv", '"PMID","Title","Authors","Citation"\n"1","A","B","C"\n', 'Format "PubMed"'),
        ("abstract-search.txt", "1. J Test. 2020;1:1.\n\nA title.\n\nSome text.\n\nPMID: 101\n", 'Format "PubMed"'),
        ("pmid-search.txt", "101\n102\n", "list of PMIDs"),
        ("refs.txt", "@article{a2020,\n title={A}}\n", "RIS"),
        ("endnote.xml", "<xml><records/></xml>", "RIS"),
        ("paper.docx", "PK", ".txt"),
        ("papers.xlsx", "PK", "not a readable Excel workbook"),
        ("papers.xls", "", ".xlsx"),
        ("turned.csv", "Title,A,B\nAbstract,One.,Two.\n", "a column for each paper"),
        ("cut.tsv", 'Title\tAbstract\nA\t"One.\nTwo', "cut short"),
        ("utf16.txt", "PMID- 1".encode("utf-16"), "UTF-8"),
        ("empty.nbib", "\n", "empty"),
        ("prose.ris", "Just some words.", "not PubMed format"),
        ("open_quote.csv", 'title,abstract\nA,"never closed\nB,text\n', "cut short"),
        ("unquoted.csv", "title,abstract\nA,one, two\n", "row 1.*more cells"),
        ("other.jsonl", '{"name": "A"}', "no title or abstract"),
    ],
)
def test_the_wrong_file_gets_advice(read, name, content, advice):
    with pytest.raises(ValueError, match=f"{name}.*{advice}"):
        read(name, content)


def test_pubmed_xml_keeps_labels_markup_and_exponents(read):
    math = '<m:msup xmlns:m="http://www.w3.org/1998/Math/MathML"><m:mn>2</m:mn> <m:mn>8</m:mn></m:msup>'
    sections = (
        '<AbstractText Label="AIM">It is <i>not</i> 10<sup>6</sup> or 10<sup>-3</sup>.</AbstractText>'
        f'<AbstractText Label="RESULTS">CD4<sup>+</sup>, <sup>18</sup>F, CO<sub>2</sub> &lt; {math}.</AbstractText>'
    )
    (paper,) = read("a.xml", pubmed_xml(article(1, "<i>E. coli</i> grows.", sections)))
    assert paper.text == "E. coli grows. AIM: It is not 10^6 or 10^-3. RESULTS: CD4+, 18F, CO2 < 2^8."


def test_xml_entities_are_not_loaded(read, tmp_path):
    (tmp_path / "private").write_text("private")
    body = article(1, "A &outside; title", "")
    xml = f'<!DOCTYPE a [<!ENTITY outside SYSTEM "{tmp_path}/private">]><PubmedArticleSet>{body}</PubmedArticleSet>'
    assert read("a.xml", xml)[0].title == "A title"


def test_retracted_papers_are_flagged_and_retraction_notices_are_not(read):
    kind = "<PublicationTypeList><PublicationType>{}</PublicationType></PublicationTypeList>".format
    link = '<CommentsCorrectionsList><CommentsCorrections RefType="{}"/></CommentsCorrectionsList>'.format
    xml = pubmed_xml(
        article(1, "A", "", kind("Retracted Publication")),
        article(2, "A", "", after=link("RetractionIn")),
        article(3, "RETRACTED: A", ""),
        article(4, "Retraction of A", "", kind("Retraction of Publication"), link("RetractionOf")),
        article(5, "Retracted nipples: a review", ""),
    )
    assert [paper.retracted for paper in read("a.xml", xml)] == [True, True, True, False, False]
    nbib = "PMID- 1\nPT  - Retracted Publication\nPMID- 2\nRIN - J Test. 2020\nPMID- 3\nROF - J Test. 2019\n"
    assert [paper.retracted for paper in read("a.nbib", nbib)] == [True, True, False]


@pytest.mark.parametrize("text", ["A heading\n\nThe body.", "One sentence. And\nanother one.", "  A heading \nText."])
def test_offsets_into_plain_text_index_the_file(read, text):
    (paper,) = read("notes.txt", text)
    assert paper.abstract and paper.text.replace("\n", " ") == text.replace("\n", " ")


def test_a_pipe_is_refused_and_not_half_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="Save it to a file"):
        list(read_documents(tmp_path / "pipe"))


def test_plain_text_over_the_limit_is_refused(read):
    with pytest.raises(ValueError, match="1,000,000"):
        read("book.txt", "word " * 200_001)


def test_a_folder_of_formats_merges_by_pmid(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    (tmp_path / "late.nbib").write_text("PMID- 102\nPT  - Retracted Publication\nDP  - 2020 May\n\nPMID- 103\nTI  - A.")
    (tmp_path / ".hidden.txt").write_text("Not a paper.")
    library = read_library(tmp_path)
    kinds = ("Retracted Publication",)
    expected = Document("102", "Heparin.", "It works.", retracted=True, year="2020", publication_types=kinds)
    assert library.documents[1] == expected
    assert library.summary() == "Read 34 records: 3 papers (31 duplicates, 1 without an abstract, 1 retracted)."


def test_real_exports(real_data):
    formats = real_data / "formats"
    names = ("BioRED_Dev_with_relations.PubTator", "BioRED_Dev.BioC.XML", "BioRED_Dev.BioC.JSON")
    text, xml, as_json = (list(read_documents(formats / name)) for name in names)
    assert len(text) == 100 and text == xml == as_json
    files = [path for path in sorted(formats.iterdir()) if path.is_file()]
    assert read_library(files).summary().startswith("Read 311 records: 110 papers (201 duplicates, 1 without")


def test_real_exports_of_one_search_agree(real_data):
    folder = real_data / "formats" / "exports"
    embase = {paper.doi: paper for paper in read_documents(folder / "embase.ris")}
    copies = [path for path in folder.iterdir() if path.stem in ("embase", "excel", "endnote", "zotero", "rayyan")]
    for paper in (paper for path in copies for paper in read_documents(path)):
        original = embase[paper.doi]
        assert (paper.text, paper.year, len(paper.authors)) == (original.text, original.year, len(original.authors))
        assert paper.pmid in ("", original.pmid)
    assert sorted(paper.pmid for paper in read_library(copies).documents) == sorted(p.pmid for p in embase.values())
    assert not any(paper.pmid for paper in read_documents(folder / "psychInfo_ovid.ris"))


def test_pubmed_formats_keep_authors_types_and_subjects(read):
    nbib = (
        "PMID- 7\nTI  - A.\nFAU - Doe, Jo\nAU  - Doe J\nAD  - A long\n      address.\nPT  - Review\n"
        "MH  - *Gout/therapy\nRN  - 0 (sodium (2-quorvyl) \n      acetate)\nLID - 10.5555/X [doi]\n"
    )
    inside = (
        '<ELocationID EIdType="doi">10.5555/X</ELocationID><AuthorList><Author><LastName>Doe</LastName><ForeName>Jo'
        "</ForeName></Author></AuthorList><PublicationTypeList><PublicationType>Review</PublicationType>"
        "</PublicationTypeList>"
    )
    after = (
        "<ChemicalList><Chemical><NameOfSubstance>sodium (2-quorvyl) acetate</NameOfSubstance></Chemical>"
        "</ChemicalList><MeshHeadingList><MeshHeading><DescriptorName>Gout</DescriptorName></MeshHeading></MeshHeadingList>"
    )
    subjects = {"mesh": ("Gout",), "substances": ("sodium (2-quorvyl) acetate",)}
    expected = Document("7", "A.", "", doi="10.5555/x", authors=("Doe, Jo",), publication_types=("Review",), **subjects)
    assert read("a.nbib", nbib) == read("a.xml", pubmed_xml(article(7, "A.", "", inside, after))) == [expected]
    assert expected.is_review and not expected.is_protocol


@pytest.mark.parametrize(
    "title, types, review, protocol",
    [
        ("Quorvex in gout: a systematic review", (), True, False),
        ("Quorvex in gout: study protocol for a trial", (), False, True),
        ("Quorvex in gout", ("Clinical Trial Protocol",), False, True),
        ("A faster protocol for staining", ("Journal, Peer Reviewed Journal", "Book Review"), False, False),
    ],
)
def test_reviews_and_protocols_are_told_by_type_or_title(title, types, review, protocol):
    paper = Document("1", title, "", publication_types=types)
    assert (paper.is_review, paper.is_protocol) == (review, protocol)


def test_an_update_file_replaces_and_deletes(save):
    def version(number, text):
        record = article(1, "A.", f"<AbstractText>{text}</AbstractText>")
        return record.replace("<PMID>", f'<PMID Version="{number}">')

    other = '<OtherAbstract Language="{}"><AbstractText>{}</AbstractText></OtherAbstract>'.format
    translated = article(3, "C.", "", after=other("fre", "Oui.") + other("eng", "Yes."))
    first = save("1.xml", pubmed_xml(version(1, "It worked in every single group."), article(2, "B.", ""), translated))
    update = save("2.xml", pubmed_xml(version(2, "It failed."), "<DeleteCitation><PMID>2</PMID></DeleteCitation>"))
    library = read_library([first, update])
    assert [(paper.id, paper.abstract) for paper in library.documents] == [("1", "It failed."), ("3", "Yes.")]
    assert "deleted by PubMed: 1" in library.summary()


@pytest.mark.parametrize(
    "name, content",
    [
        ("type_last.ris", "TI  - A\nAB  - One.\nTY  - JOUR\nER  - \nTI  - B\nAB  - Two.\nTY  - JOUR\nER  - \n"),
        ("no_type.txt", "TI  - A\nAB  - One.\nER  - \nTI  - B\nAB  - Two.\nER  - \n"),
        ("no_end.ris", "TY  - JOUR\nTI  - A\nAB  - One.\nTI  - B\nAB  - Two.\n"),
        ("joined.ris", "TY  - JOUR\nTI  - A\nAB  - One.\nER  - \ufeffTY  - JOUR\nTI  - B\nAB  - Two.\nER  -"),
        ("one_space.ris", "TY - JOUR\nTI - A\nAB - One.\nER -\nTY - JOUR\nTI - B\nAB - Two.\nER -"),
        ("joined.nbib", "PMID- 1\nTI  - A\nAB  - One.PMID- 2\nTI  - B\nAB  - Two."),
        ("quotes.tsv", 'Note\tTI\tAB\n"x\tA\tOne.\ny"\tB\tTwo.\n'),
        ("last_cell.txt", 'TI\tAB\tNote\nA\tOne.\t"x\nB\tTwo.\ty"\n'),
        ("excel.tsv", 'TI\tNote\tAB\nA\t"x\n""y"""\tOne.\nB\t\t"Two."\n'),
    ],
)
def test_no_record_swallows_the_next(read, name, content):
    assert [paper.text for paper in read(name, content)] == ["A One.", "B Two."]


@pytest.mark.parametrize("line", ["ER - positive.", "HR - negative.", "T2 - weighted.", "CI - 0.5 to 0.9."])
def test_a_wrapped_ris_line_that_looks_like_a_field_is_text(read, line):
    (paper,) = read("a.ris", f"TY  - JOUR\nAB  - They were\n{line}\nDO  - 10.5555/a\nER  - \n")
    assert (paper.abstract, paper.doi) == (f"They were {line}", "10.5555/a")


@pytest.mark.parametrize(
    "record",
    [
        "<{n}>\nUI  - {n}\nTI  - A paper\nAB  - Its text.\n\n",
        "RECORD {n}\nTITLE\n  A paper\nABSTRACT\n  Its text.\n\n",
        "Doe J.\nA paper\n(2020) Journal\nABSTRACT: Its text.\nSOURCE: Scopus\n\n",
        "RT Journal Article\nT1 The paper\nAB Its text.\n\n",
        "Title: A paper\nIts text.\n\n",
    ],
)
def test_many_records_in_an_unknown_layout_are_never_one_paper(read, record):
    with pytest.raises(ValueError, match="several records.*RIS"):
        read("a.txt", record.format(n=1) + record.format(n=2))


@pytest.mark.parametrize("text", ["NA", "n/a", "[No abstract available]", "Abstract not available.", "-", "© 2020 X"])
def test_a_placeholder_is_no_abstract(read, text):
    assert read("a.ris", f"TY  - JOUR\nTI  - A\nAB  - {text}\n")[0].abstract == ""


@pytest.mark.parametrize(
    "name, opening, filler",
    [
        ("a.xml.gz", "<PubmedArticleSet><PubmedArticle>", "<a>" + "x" * 1000 + "</a>"),
        ("a.json.gz", '[{"title": [', '"' + "x" * 1000 + '",'),
    ],
)
def test_a_record_over_the_limit_is_refused(read, name, opening, filler):
    with pytest.raises(ValueError, match=f"{name}.*limit of 20 MB"):
        read(name, gzip.compress((opening + filler * 21_000).encode(), 1))


def test_a_json_list_over_that_limit_is_streamed(read):
    rows = [{"title": "A", "abstract": "x" * 1_000_000}] * 21
    assert len(read("a.json", json.dumps({"articles": rows}))) == 21
