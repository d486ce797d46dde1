import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biomedqa.data.documents import Mention, anchor, harmonise
from biomedqa.data.exports import read_documents

MESSY = """1|t|Aspirin in stroke.
1|a|Aspirin helps. TP53 does not.
1\t0\t7\tAspirin\tChemicalEntity\tD001241\textra\tcolumns
1\t11\t17\tstroke\tDisease\t
1\t21\t28\tAspirin\tChemical\tMESH:D001241
1\t34\t38\tTP53\tGene
1\t50\t58\twarfarin\tChemical\tD014859
1\tCID\tD001241\tD020521
1\tAssociation\t7157\t4193\tNovel
a stray line
2|t|No abstract in mice.
2\t15\t19\tmice\tSpecies\t10090
"""


def test_messy_pubtator_gives_every_document_and_counts_bad_mentions(tmp_path):
    (tmp_path / "a.txt").write_text(MESSY)
    tally = Counter()
    first, second = read_documents(tmp_path / "a.txt", tally)
    assert first.mentions == (
        Mention(0, 7, "Aspirin", "Chemical", "MESH:D001241"),
        Mention(11, 17, "stroke", "Disease", ""),
        Mention(19, 26, "Aspirin", "Chemical", "MESH:D001241"),
        Mention(34, 38, "TP53", "Gene", ""),
    )
    assert (second.abstract, second.mentions) == ("", (Mention(15, 19, "mice", "Species", "NCBITaxon:10090"),))
    assert tally == {
        "mentions with repaired offsets": 1,
        "mentions dropped (not in the text)": 1,
        "unreadable lines": 1,
    }


def test_bioc_passages_with_gaps_keep_their_offsets_and_references_are_left_out(tmp_path):
    def passage(kind, offset, text, at):
        location = {"offset": offset + at, "length": 4}
        annotation = {"text": "TP53", "infons": {"type": "Gene", "identifier": "7157"}, "locations": [location]}
        return {"infons": {"type": kind}, "offset": offset, "text": text, "annotations": [annotation]}

    passages = [
        passage("front", 0, "TP53", 0),
        passage("abstract", 90, "α TP53 TP53.", 7),
        passage("ref", 200, "TP53", 0),
    ]
    passages[0]["infons"]["article-id_pmid"] = "5"
    (tmp_path / "a.json").write_text(json.dumps([{"documents": [{"id": "777", "passages": passages}]}]))
    tally = Counter()
    (paper,) = read_documents(tmp_path / "a.json", tally)
    assert (paper.pmid, paper.text, [m.start for m in paper.mentions], tally) == ("5", "TP53 α TP53 TP53.", [0, 12], {})


@pytest.mark.parametrize(
    "given_id, kind, expected",
    [
        ("D003693", "Disease", "MESH:D003693"),
        ("mesh:D003693", "Disease", "MESH:D003693"),
        ("9606", "Gene", "NCBIGene:9606"),
        ("9606", "Species", "NCBITaxon:9606"),
        ("7157(Tax:9606)", "Gene", "NCBIGene:7157"),
        ("D000002|D000001", "Disease", "MESH:D000001,MESH:D000002"),
        ("CVCL:0030", "CellLine", "CVCL_0030"),
        ("tmVar:p|SUB|V|600|E;VariantGroup:0", "Variant", "p|SUB|V|600|E"),
        *((unlinked, "Chemical", "") for unlinked in ("-", "-1", "", "MESH:-", "None")),
    ],
)
def test_identifiers_are_harmonised(given_id, kind, expected):
    assert harmonise(given_id, kind) == expected


@given(st.text("ab α.(", max_size=20), st.integers(-5, 25), st.integers(-5, 25), st.text("ab α(", max_size=3))
def test_a_kept_mention_always_indexes_the_text(text, start, end, name):
    tally = Counter()
    kept = anchor([Mention(start, end, name, "Gene")], text, tally)
    assert all(0 <= one.start < one.end and text[one.start : one.end] == one.text for one in kept)
    assert len(kept) + tally["mentions dropped (not in the text)"] == 1
