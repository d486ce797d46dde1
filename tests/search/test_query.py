import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biomedqa.data.documents import Document
from biomedqa.data.library import Library
from biomedqa.data.tables import split_names
from biomedqa.literature.passages import sentences
from biomedqa.literature.questions import make_question, read_questions
from biomedqa.search.corpus import Corpus
from biomedqa.search.names import Names
from biomedqa.search.query import Query
from biomedqa.search.terms import question_terms


def query_of(question, *texts):
    papers = [Document(str(at), text, "") for at, text in enumerate(texts)]
    return Query(question, Corpus(Library(papers, len(papers))), Names())


def hits(question, *texts):
    return [texts[at] for at in query_of(question, *texts).ranking()]


@pytest.mark.parametrize(
    "question, same, other",
    [
        ("IL-6", "IL6 rose", "IL-8 rose"),
        ("IL6", "IL‐6 rose", "IL-60 rose"),
        ("IL6", "IL 6 rose", "IL 8 rose"),
        ("CDK6", "CDK4/6 fell", "CDK4 fell"),
        ("JAK", "JAK2 fell", "TYK2 fell"),
        ("PDL1", "PD-L1 fell", "PD-L2 fell"),
        ("What is NO?", "NO relaxes", "no change"),
        ("ALL", "children with ALL", "all children"),
        ("κB", "NF-kappaB", "NF"),
        ("inhibitors", "It inhibits", "It inhabits"),
        ("tumours", "a tumor", "a rumor"),
        ("leukemia", "leukaemia", "anaemia"),
        ("diarrhoea", "diarrhea", "diary"),
        ("edema", "oedema", "enema"),
        ("Sjogren", "Sjögren's", "Siegel"),
        ("Xyzamem", "Xyzamem™", "Xyz"),
        ("WHAT ARE GENES?", "a gene", "WHAT"),
    ],
)
def test_search_finds_the_same_thing_and_drops_zero_scores(question, same, other):
    assert hits(question, other, same, "?") == [same]


@pytest.mark.parametrize(
    "question, best, second",
    [
        ("hepatitis A", "In hepatitis A", "A hepatitis B"),
        ("type 2", "type II", "type I"),
        ("TNF-α", "TNFalpha", "TNF-β"),
    ],
)
def test_a_label_decides_the_order(question, best, second):
    assert hits(question, second, best) == [best, second]


@pytest.mark.parametrize(
    "question, terms",
    [
        ("List 3 statins.", ["statin"]),
        ("Please name the 12 statins", ["statin"]),
        ("Does it bind F-actin?", ["bind", "f", "actin"]),
        ("Are naive T cells X-linked?", ["naiv", "t", "cell", "x", "link"]),
        ("vitamin D-deficient", ["vitamin", "deficient", "vitamind"]),
    ],
)
def test_a_count_or_a_prefix_is_no_label(question, terms):
    assert question_terms(question) == terms


@pytest.mark.parametrize(
    "question, text, same",
    [
        ("What treats dilated cardiomyopathy (DCM)?", "We treated DCM.", True),
        ("What treats dilated cardiomyopathy(DCM)?", "We treated dilated cardiomyopathy.", True),
        ("What treats dilated cardiomyopathy (DCM)?", "We treated hypertrophic cardiomyopathy.", False),
        ("What treats dilated cardiomyopathy (DCM)?", "We treated it in dichloromethane (DCM).", False),
        ("What treats multiple sclerosis (MS)?", "We treated it before LC-MS.", False),
        ("What treats catalase (CAT)?", "We treated cats.", False),
        ("What does the receptor (RyR2) treat?", "The receptor treats it.", False),
    ],
)
def test_either_of_a_questions_two_names_serves(question, text, same):
    assert query_of(question, text).scores.all() == same


@pytest.mark.parametrize(
    "question, text, lacks",
    [
        ("Is IL-8 raised?", "IL-6 is raised.", ["IL-8"]),
        ("Is IL-8 raised?", "IL8 is raised.", []),
        ("Does aspirin raise IL-8?", "Aspirin raises IL-6.", ["IL-8"]),
        ("Is IL-6 or IL-8 raised?", "IL-6 is raised.", []),
        ("Does aspirin or warfarin help?", "Warfarin helps.", []),
        ("What does Zorvex (ZV-17) treat?", "Zorvex treats it.", []),
        ("Is IL-8 raised in any language?", "IL-8 is raised.", []),
    ],
)
def test_a_paper_must_have_the_questions_drugs_and_genes(question, text, lacks):
    assert query_of(question, text).lacks(0) == lacks


def test_an_abbreviation_that_one_paper_defines_finds_the_others():
    texts = ["Glioblastoma (GBM) is a tumour.", "We treated GBM.", "The glomerular basement membrane (GBM)."]
    assert hits("What is glioblastoma?", *texts) == texts[:2]
    assert not hits("What is glioblastoma?", *texts[1:])


def test_a_term_that_most_papers_have_still_counts():
    texts = ["Aspirin in myelofibrosis and its care.", "Aspirin in gout.", *(f"Myelofibrosis {n}." for n in "abc")]
    assert hits("Aspirin in myelofibrosis?", *texts)[:2] == texts[:2]


@given(st.text(), st.text("Ab .\n\u00a0İ😀"))
def test_sentences_hold_every_word_once_at_its_offsets(title, abstract):
    paper = Document("1", title, abstract)
    texts = [paper.text[one.start : one.end] for one in sentences(paper)]
    assert "".join("".join(texts).split()) == "".join(paper.text.split())


@given(st.text(min_size=1) | st.text('ab1 "*()-^:αİ', min_size=1))
def test_any_text_can_be_searched_and_finds_itself(text):
    query = query_of(text, text, "Another paper.")
    assert query.scores[:, 0].any() == bool(query.terms) or text.isupper()
    assert all(word in text for word in query.unknown_words)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ((" ",), "blank"),
        ((None,), "must be text"),
        (("why " * 101,), "limit is 400"),
        (("Why?", "essay"), "factoid, list"),
        (("Why?", "cloze"), "exactly one blank"),
        (("XXXX binds XXXX",), "exactly one blank"),
        (("Why?", None, ["a"]), "cloze question"),
        (("XXXX binds", None, "abc"), "must be a list"),
    ],
)
def test_a_bad_question_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        make_question(*arguments)


def test_candidates_keep_the_commas_in_their_names():
    assert split_names("2,4-D, IL-6,TNF") == ["2,4-D", "IL-6", "TNF"]
    assert split_names("diabetes, type 2; asthma;") == ["diabetes, type 2", "asthma"]


@pytest.mark.parametrize(
    "name, content",
    [
        ("q.txt", "\ufeff# mine\r\n1. Is it safe?\r\n\r\n- XXXX  inhibits it.\r\n"),
        ("q.csv", 'Question;Type;Candidates\nIs it safe?;Yes/No;\nXXXX inhibits it.;;"a; b"\n'),
        ("q.jsonl", '"Is it safe?"\n{"question": "XXXX inhibits it.", "candidates": ["a", "b"]}\n'),
        (
            "q.json",
            json.dumps({"questions": [{"body": "Is it safe?", "type": "yesno"}, {"body": "XXXX inhibits it."}]}),
        ),
    ],
)
def test_question_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    read = [(one.text, one.type, one.candidates) for one in read_questions(tmp_path / name, candidates=["a", "b"])]
    assert read == [
        ("Is it safe?", "yesno" if name in ("q.csv", "q.json") else "", ()),
        ("XXXX inhibits it.", "cloze", ("a", "b")),
    ]


@pytest.mark.parametrize("name", ["q.txt", "q.csv"])
def test_rules_and_fences_are_not_questions(tmp_path, name):
    header = "question\n" * name.endswith(".csv")
    (tmp_path / name).write_text(f"```text\n{header}Is it safe?\n-----\nDoes it work?\n```\n")
    assert [one.text for one in read_questions(tmp_path / name)] == ["Is it safe?", "Does it work?"]


def test_a_one_column_csv_keeps_a_question_with_a_comma(tmp_path):
    (tmp_path / "q.csv").write_text('question\n"In mice, is it safe?"\n')
    assert [one.text for one in read_questions(tmp_path / "q.csv")] == ["In mice, is it safe?"]
