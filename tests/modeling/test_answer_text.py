"""Boundaries, abbreviations, pooling keys and stated counts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biomedqa.modeling.abbreviations import definitions
from biomedqa.modeling.answer_boundaries import trim, unmatched_brackets
from biomedqa.modeling.answer_pooling import Synonyms
from biomedqa.modeling.text import asked_count, find_whole, without_count


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("in |the liver.| It", "liver"),
        ("|, and aspirin and| then", "aspirin"),
        ("binds |poly(A|) tails", "poly(A)"),
        ("|factor (TNF|) rose", "factor (TNF)"),
        ("|factor (which rose| in all the treated mice)", "factor"),
        ("factor (|TNF) rose|", "(TNF) rose"),
        ("factor (|TNF)| rose", "TNF"),
        ("factor |(TNF)| rose", "TNF"),
        ("|(a) or (b)|", "(a) or (b)"),
        ("at |-80 C|", "-80 C"),
        ("|CD8-| cells", "CD8-"),
        ("|IL-|6", "IL"),
        ("|vitamin A|", "vitamin A"),
        ("|A kinase anchor|", "A kinase anchor"),
        ("|5'|", "5'"),
        ("|>200 bases|", ">200 bases"),
        ("|).|", None),
        ("r was –|0.41|.", "–0.41"),
        ("r was |–0.41.|", "–0.41"),
        ("r was −0.|41| here", "−0.41"),
        ("p<|.05|", "<.05"),
        ("lost -|2.1 kg|", "-2.1 kg"),
        ("from -0.5--|0.2|", "-0.2"),
        ("for 5-|10 days|", "5-10 days"),
        ("r = - |0.41|", "- 0.41"),
        ("for 5 - |10 days|", "10 days"),
        ("the dose - |5 mg| - was", "5 mg"),
        ("in 10%–|20%|", "20%"),
        ("the dose—|5 mg|—was", "5 mg"),
        ("aged ≥|65|, obese", "≥65"),
        ("aged >= |65 years|", ">= 65 years"),
        ("about 2 x |10|^-6 M", "10^-6"),
        ("in |12|,500 adults", "12,500"),
        ("gave 2.|5mg| daily", "2.5mg"),
        ("were |CD34|-.", "CD34-"),
        ("were |CD34|− cells", "CD34−"),
        ("were |Ki-67|–, and", "Ki-67–"),
        ("were |CD34|- and CD38- cells", "CD34-"),
        ("were |CD4|+CD25+", "CD4+"),
        ("were |CD4|(+) cells", "CD4(+)"),
        ("in |Apoe|-/- mice", "Apoe-/-"),
        ("is |IL-6|- and IL-8-dependent", "IL-6"),
        ("is |IL-6|-, IL-8- or TNF-dependent", "IL-6"),
        ("gave |FOLFOX|+bevacizumab", "FOLFOX"),
        ("gave |aspirin|* daily", "aspirin"),
        ("by |5|- to 10-fold", "5"),
        ("is p.|Trp24|*.", "p.Trp24*"),
        ("is |p.Trp24*| in", "p.Trp24*"),
        ("is |c.88|+1G>A in", "c.88+1G>A"),
        ("with |HLA-B|*57:01, age", "HLA-B*57:01"),
        ("with HLA-B*|57|:01, age", "HLA-B*57:01"),
        ("with |CYP2C19|*2 or", "CYP2C19*2"),
        ("in |BRCA1|/2 carriers", "BRCA1"),
    ],
)
def test_trimming(marked, expected):
    before, inside, after = marked.split("|")
    text = before + inside + after
    span = trim(text, len(before), len(before) + len(inside))
    assert (span and text[span[0] : span[1]]) == expected


@given(st.lists(st.sampled_from([*"()[]{} ,.-1α+*<", "the ", "TNF", " and"]), max_size=14).map("".join), st.data())
def test_a_trimmed_span_is_balanced_and_stays_as_it_is(text, data):
    start = data.draw(st.integers(0, len(text)))
    if span := trim(text, start, data.draw(st.integers(start, len(text)))):
        assert not unmatched_brackets(text, *span)
        assert text[span[0] : span[1]] == text[span[0] : span[1]].strip() != ""
        assert trim(text, *span) == span


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It blocks tumour necrosis factor (TNF).", [("tumour necrosis factor", "TNF")]),
        ("Levels of interleukin-6 (IL-6; n = 4) rose.", [("interleukin-6", "IL-6")]),
        ("We saw CML (chronic myeloid leukaemia).", [("chronic myeloid leukaemia", "CML")]),
        ("Aspirin (100 mg) and heparin (n = 12) were given (Fig. 2) in Paris (France).", []),
    ],
)
def test_definitions(text, expected):
    assert list(definitions(text)) == expected


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("IL-6", "il6", True),
        ("T cells", "T-cell", True),
        ("NSAIDs", "NSAID", True),
        ("tumour necrosis factor (TNF)", "TNF", True),
        ("IL-6", "IL-8", False),
        ("1-2", "12", False),
        ("-5", "5", False),
        ("CD4-", "CD4+", False),
        ("CD4- T cells", "CD4 T cells", False),
        ("-2.1 kg", "2.1 kg", False),
        ("by -2.1 kg", "by 2.1 kg", False),
        ("−2.1 kg", "-2.1kg", True),
        ("- 2.1 kg", "-2.1 kg", True),
        ("≥65", "65", False),
        ("≥ 65", "≥65", True),
        ("ALS", "AL", False),
        ("Ras", "RA", False),
        ("heparin (low dose)", "heparin (high dose)", False),
        ("multiple sclerosis", "mass spectrometry", False),
    ],
)
def test_which_answers_are_the_same(one, other, same):
    synonyms = Synonyms(
        ["In multiple sclerosis (MS), tumour necrosis factor (TNF) rose.", "By mass spectrometry (MS)."]
    )
    assert (synonyms.key(one) == synonyms.key(other)) is same


@pytest.mark.parametrize(
    ("question", "count"),
    [
        ("List 3 statins.", 3),
        ("Please name the two main types of asthma.", 2),
        ("What are the four chambers of the heart?", 4),
        ("List drugs for type 2 diabetes.", None),
        ("List at least 3 statins.", None),
        ("List 3 or more statins.", None),
        ("List 5-HT3 antagonists.", None),
        ("Which 5 alpha reductase inhibitors are approved?", None),
        ("Name 70 kDa proteins.", None),
    ],
)
def test_asked_count(question, count):
    assert asked_count(question) == count


def test_a_count_is_left_out_of_a_search():
    assert without_count("List at least 3 drugs for type 2 diabetes").split() == [
        "drugs",
        "for",
        "type",
        "2",
        "diabetes",
    ]


@pytest.mark.parametrize(
    ("name", "loose", "expected"),
    [
        ("IL-1", False, ["IL-1"]),
        ("IL-1", True, ["IL-1", "il1", "IL – 1"]),
        ("1-2", True, []),
        ("-5", True, ["-5"]),
        ("-", True, []),
    ],
)
def test_whole_words(name, loose, expected):
    text = "IL-1, IL-10, il1, IL – 1, 12, 5 and -5"
    assert [text[start:end] for start, end in find_whole(name, text, loose)] == expected
