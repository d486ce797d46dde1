import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biomedqa.data.bioasq import read_bioasq
from biomedqa.data.documents import Document
from biomedqa.literature.query import Query
from biomedqa.literature.question_type import infer_type
from biomedqa.literature.questions import make_question, read_questions, split_candidates
from biomedqa.literature.search import Index, passages
from biomedqa.literature.terms import question_terms
from biomedqa.literature.word_match import paper_terms


def hits(question, *texts):
    terms = question_terms(question)
    index = Index([Document(str(at), text, "") for at, text in enumerate(texts)])
    return [texts[at] for at in index.search(terms, [1] * len(terms))]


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
        ("Please name the 12 statins", ["pleas", "statin"]),
        ("Does it bind F-actin?", ["bind", "f", "actin"]),
        ("Are naive T cells X-linked?", ["naiv", "t", "cell", "x", "link"]),
        ("vitamin D-deficient", ["vitamin", "d", "deficient", "vitamind"]),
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
        ("What does aspirin or warfarin treat?", "Warfarin treats it.", True),
        ("What does Zorvex (zorvatinib) treat?", "Zorvatinib treats it.", True),
        ("What does the receptor (RyR2) treat?", "The receptor treats it.", False),
    ],
)
def test_either_of_a_questions_two_names_serves(question, text, same):
    query = Query.of(question)
    assert paper_terms(query, Document("1", "", text)).issuperset(query.terms) == same


@given(st.text(), st.text("Ab .\n\u00a0İ😀"))
def test_passages_hold_every_word_once_at_its_offsets(title, abstract):
    paper = Document("1", title, abstract)
    assert "".join("".join(one.text.split()) for one in passages(paper)) == "".join(paper.text.split())


def test_text_without_full_stops_is_cut_between_words():
    pieces = [one.text for one in passages(Document("1", "", "word " * 1000 + "x" * 2500))]
    assert max(map(len, pieces)) == 1000 and " ".join(pieces).count("word") == 1000


@pytest.mark.parametrize(
    "question, kind",
    [
        ("Which drugs inhibit JAK2?", "list"),
        ("which enzyme does warfarin inhibit", "factoid"),
        ("In adults, does aspirin prevent stroke?", "yesno"),
        ("Describe how a fin regenerates.", "summary"),
        ("____ inhibits JAK2.", "cloze"),
    ],
)
def test_the_type_is_inferred(question, kind):
    assert infer_type(question) == kind


@given(st.text(min_size=1).filter(str.strip))
def test_any_text_has_a_type_and_terms(text):
    assert infer_type(text) in ("factoid", "list", "yesno", "summary", "cloze") and all(Query.of(text).terms)


def test_type_accuracy_on_real_questions(real_data):
    questions = read_bioasq(sorted(real_data.glob("bioasq/golden/9B*.json")))
    assert sum(infer_type(one.body) == one.type for one in questions) / len(questions) >= 0.87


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
    assert split_candidates("2,4-D, IL-6,TNF") == ["2,4-D", "IL-6", "TNF"]
    assert split_candidates("diabetes, type 2; asthma;") == ["diabetes, type 2", "asthma"]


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
    assert read == [("Is it safe?", "yesno", ()), ("XXXX inhibits it.", "cloze", ("a", "b"))]


@pytest.mark.parametrize("name", ["q.txt", "q.csv"])
def test_rules_and_fences_are_not_questions(tmp_path, name):
    header = "question\n" * name.endswith(".csv")
    (tmp_path / name).write_text(f"```text\n{header}Is it safe?\n-----\nDoes it work?\n```\n")
    assert [one.text for one in read_questions(tmp_path / name)] == ["Is it safe?", "Does it work?"]


def test_a_one_column_csv_keeps_a_question_with_a_comma(tmp_path):
    (tmp_path / "q.csv").write_text('question\n"In mice, is it safe?"\n')
    assert [one.text for one in read_questions(tmp_path / "q.csv")] == ["In mice, is it safe?"]
