"""The same two papers in every format, clean and as people save them."""

import gzip
import json
import os

import pytest

from biomedqa.data.documents import Document
from biomedqa.data.exports import read_documents
from biomedqa.data.library import merge_documents, read_library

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
    "AN  - 101\nER  -\nTY  - JOUR\nTI  - Heparin.\nAB  - It works.\nUR  - https://pubmed.ncbi.nlm.nih.gov/102/\n",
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
    "tabs.txt": f"PM\tTI\tAB\n101\t{TITLE}\t{ABSTRACT}\n102\tHeparin.\tIt works.\n",
}
SAVED = {
    "clean": lambda name, text: (name, text.encode()),
    "bom and crlf": lambda name, text: (name, ("\ufeff" + text.replace("\n", "\r\n")).encode()),
    "blank lines": lambda name, text: (name, text.replace("\n", "\n\n").encode()),
    "gzip in capitals": lambda name, text: (f"{name.upper()}.GZ", gzip.compress(text.encode())),
}


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        path = tmp_path / "my exports" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents(path))

    return read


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
        ("paper.pdf", "%PDF", ".txt"),
        ("papers.xlsx", "PK", "CSV UTF-8"),
        ("utf16.txt", "PMID- 1".encode("utf-16"), "UTF-8"),
        ("empty.nbib", "\n", "empty"),
        ("prose.ris", "Just some words.", "not PubMed format"),
        ("open_quote.csv", 'title,abstract\nA,"never closed\nB,text\n', "cut short"),
        ("unquoted.csv", "title,abstract\nA,one, two\n", "line 2.*more cells"),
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


def test_another_databases_number_is_not_taken_for_a_pmid(read):
    ris = "TY  - JOUR\nDB  - Embase\nAN  - 4242\nER  - \nTY  - JOUR\nDB  - Scopus\nC2  - 7\nER  - \n"
    assert [paper.id for paper in read("a.ris", ris)] == ["a.ris:1", "7"]
    assert [(paper.id, paper.pmid) for paper in read("a.csv", "id,abstract\n7,Text.\n")] == [("a.csv:7", "")]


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
    assert library.documents[1] == Document("102", "Heparin.", "It works.", retracted=True, year="2020")
    assert library.summary() == "Read 30 records: 3 papers (27 duplicates, 1 without an abstract, 1 retracted)."


def test_records_without_a_pmid_merge_by_doi_or_text_but_two_pmids_never_do():
    records = [
        Document("a:1", "A", "", doi="https://doi.org/10.1/X"),
        Document("1", "A", "Text.", doi="10.1/x"),
        Document("2", "A", "Text.", doi="10.1/x"),
        Document("b:1", "A", "Text."),
        Document("notes.txt", "B", "One."),
        Document("notes.txt", "B", "Two."),
    ]
    assert [paper.id for paper in merge_documents(records).documents] == ["1", "2", "notes.txt", "notes.txt#2"]


def test_real_exports(real_data):
    formats = real_data / "formats"
    names = ("BioRED_Dev_with_relations.PubTator", "BioRED_Dev.BioC.XML", "BioRED_Dev.BioC.JSON")
    text, xml, as_json = (list(read_documents(formats / name)) for name in names)
    assert len(text) == 100 and text == xml == as_json
    assert read_library(formats).summary().startswith("Read 311 records: 110 papers (201 duplicates, 1 without")
