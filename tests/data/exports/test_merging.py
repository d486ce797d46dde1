import csv
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biomedqa.data.documents import Document
from biomedqa.data.exports import merging
from biomedqa.data.library import merge_documents, read_library

TITLE = "Quorvex lowers TNF-α in adults with anaemia"
ABSTRACT = "METHODS: We gave quorvex to ninety adults for a year. RESULTS: It lowered TNF-α by a third and was safe."
CITATION = {"year": "2020", "journal": "J Invent Med", "volume": "4", "pages": "12-19", "authors": ("Müller, Jo",)}
PAPER = Document("77", TITLE, ABSTRACT, doi="10.5555/q", **CITATION)
NO_PLACE = {"doi": "", "volume": "", "pages": ""}

SAME = [
    {"title": "QUORVEX LOWERS TNF ALPHA IN ADULTS WITH ANEMIA.", "authors": ("MULLER J",), **NO_PLACE},
    {"title": f"[{TITLE}]. [German]", "abstract": "", "doi": ""},
    {"title": f"RETRACTED: {TITLE}"},
    {"title": TITLE.replace("adults", "aduts"), "doi": ""},
    {"title": TITLE[:35] + "...", "abstract": "", **NO_PLACE},
    {"title": f"{TITLE}: a randomised trial", "doi": ""},
    {"abstract": ABSTRACT.replace("METHODS: ", "").replace("RESULTS: ", "") + " © 2020 A publisher.", **NO_PLACE},
    {"abstract": "", "year": "2019", "journal": "Journal of Invented Medicine", "authors": ("Jo Mueller",), **NO_PLACE},
    {"abstract": "Wir gaben neunzig Erwachsenen das Mittel."},
]
DIFFERENT = [
    {"id": "78"},
    {"doi": "10.5555/preprint", "volume": "", "pages": ""},
    {"title": "Mirelat for gout", "abstract": "Mirelat eased gout."},
    {"title": f"{TITLE}. Part II"},
    {"title": TITLE.replace("α", "β"), "abstract": "", **NO_PLACE},
    {"title": TITLE.replace("Quorvex", "Quorvix"), "abstract": ABSTRACT.replace("quorvex", "quorvix")},
    {"title": TITLE.replace("adults", "children"), "abstract": ""},
    {"title": f"{TITLE}: five-year follow-up", "abstract": "", **NO_PLACE},
    {"title": f"Erratum: {TITLE}"},
    {"title": f"{TITLE} (vol 4, pg 12, 2020)", "abstract": ""},
    {"title": f"{TITLE} - Authors' reply", "abstract": ""},
    {"title": f"Retraction: {TITLE}", "notice": "retraction"},
    {"abstract": "", "authors": ("Roe, Al",), **NO_PLACE},
    {"abstract": "", "journal": "Meeting Abstracts", **NO_PLACE},
    {"abstract": "Other people wrote of something else.", "authors": ()},
    {"year": "2024", **NO_PLACE},
]


def copy(change):
    return replace(PAPER, **{"id": "a.ris:1"} | change)


@pytest.mark.parametrize("change", SAME)
def test_one_paper(change):
    assert [paper.id for paper in merge_documents([copy(change), PAPER]).documents] == ["77"]


@pytest.mark.parametrize("change", DIFFERENT)
def test_two_papers(change):
    assert len(merge_documents([copy(change), PAPER]).documents) == 2


@given(st.permutations([PAPER, *map(copy, SAME[:3]), copy(DIFFERENT[2]), copy(DIFFERENT[8])]))
def test_the_order_of_records_does_not_matter(records):
    assert len(merge_documents(records).documents) == 3


def test_a_bare_record_does_not_join_two_papers():
    bare = Document("a:1", TITLE, "", year="2020")
    assert (
        len(merge_documents([bare, copy({"doi": "10.5555/a"}), copy({"doi": "10.5555/b", "pages": "9"})]).documents)
        == 2
    )


def test_a_common_title_is_not_enough_and_names_stay_distinct():
    records = [Document("notes.txt", "Editorial", "", year="2020")] * 2
    assert [paper.id for paper in merge_documents(records).documents] == ["notes.txt", "notes.txt#2"]


def test_the_merged_paper_has_what_any_record_knows():
    bare = Document("77", TITLE, "", retracted=True, year="2020", mesh=("Anemia",))
    assert merge_documents([bare, copy({})]).documents == [replace(PAPER, retracted=True, mesh=("Anemia",))]


def test_cost_stays_linear_when_all_share_a_title_and_doi(monkeypatch):
    calls = []
    compare = merging.compare
    monkeypatch.setattr(merging, "compare", lambda *pair: calls.append(1) or compare(*pair))
    title = "Abstracts of the annual meeting of the society"
    records = [Document(f"a:{n}", title, f"{n} of {n + 1000} rats {n + 2000}", doi="10.5555/m") for n in range(400)]
    assert len(merge_documents(records * 2).documents) == 400
    assert len(calls) < 20 * 800


def test_what_was_merged_is_listed(save, tmp_path):
    first = save("a.nbib", f"PMID- 77\nTI  - ={TITLE}.\nAB  - {ABSTRACT}\n\nPMID- 78\nTI  - Alone.\n")
    second = save("b.csv", f"Title,Abstract\n{TITLE},{ABSTRACT}\n")
    read_library([first, second]).write_merged(tmp_path / "merged.csv")
    with open(tmp_path / "merged.csv", encoding="utf-8-sig") as file:
        rows = [(row["paper_id"], row["source"], row["matched_by"], row["title"]) for row in csv.DictReader(file)]
    assert rows == [
        ("77", f"{first}, record 1", "", f"'={TITLE}."),
        ("77", f"{second}, record 1", "title and abstract", TITLE),
    ]
