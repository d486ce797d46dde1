"""Reading BioASQ, SQuAD and corrections files, and locating answers."""

import gzip
import json
import random
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biomedqa.data.abstracts import with_abstracts
from biomedqa.data.answers import find, find_normalised
from biomedqa.data.bioasq import BioASQQuestion, Snippet, parse_question, read_bioasq
from biomedqa.data.corrections import Correction, apply_corrections, read_corrections
from biomedqa.data.overlap import drop_overlap
from biomedqa.data.span_examples import locate_answers, near_misses, sample_passages
from biomedqa.data.squad import read_questions

ITEM = {"id": "a", "type": "factoid", "body": "Which drug?", "snippets": [{"text": "Zorbinib, a TNF-α blocker."}]}
FILE = json.dumps({"questions": [ITEM]}, indent=1, ensure_ascii=False).encode()


def question(id_="a", body="Which drug?", passages=(), answer=None, kind="factoid"):
    return BioASQQuestion(id_, kind, body, tuple(map(Snippet, passages)), answer)


def located_texts(located):
    return [[e.passage[a:b] for spans in e.answers for a, b in spans] for examples in located for e in examples]


@pytest.mark.parametrize(
    ("kind", "given_answer", "expected"),
    [
        ("factoid", ["x", "y"], [["x", "y"]]),
        ("factoid", [["x ", ""]], [["x ", ""]]),
        ("factoid", "x", [["x"]]),
        ("factoid", [[7]], [["7"]]),
        ("list", ["x", "y"], [["x"], ["y"]]),
        ("list", [], None),
        ("yesno", "Yes.", "yes"),
        ("yesno", "No", "no"),
        ("summary", "x", None),
    ],
)
def test_every_editions_exact_answers(kind, given_answer, expected):
    assert parse_question(ITEM | {"type": kind, "exact_answer": given_answer}).exact_answer == expected


def test_ideal_answers_and_snippets():
    snippets = [{"text": "One.", "document": "http://www.ncbi.nlm.nih.gov/pubmed/12"}, {"text": " "}, {"text": "One."}]
    parsed = parse_question(ITEM | {"ideal_answer": "It is.", "snippets": snippets})
    assert (parsed.ideal_answers, parsed.passages, parsed.snippets[0].pmid) == (("It is.",), ["One."], "12")
    assert parse_question(ITEM | {"snippets": None}).snippets == ()


def test_files_folders_and_zips(tmp_path):
    folder = tmp_path / "my batches"
    folder.mkdir()
    (folder / "1.JSON").write_bytes(b"\xef\xbb\xbf" + FILE.replace(b"\n", b"\r\n"))
    (folder / "2.json.gz").write_bytes(gzip.compress(FILE))
    (folder / "README.txt").write_text("not data")
    with zipfile.ZipFile(folder / "3.zip", "w") as archive:
        archive.writestr("Task/3.json", FILE)
        archive.writestr("Task/1.JSON", FILE)
        archive.writestr("__MACOSX/Task/._3.json", b"\x00\x05")
    questions = read_bioasq([folder, folder / "1.JSON"])
    assert [one.passages for one in questions] == [["Zorbinib, a TNF-α blocker."]] * 4
    assert [one.source for one in questions] == ["1.JSON", "2.json.gz", f"{folder}/3.zip/Task/1.JSON", "3.json"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.json", FILE[:40], "cut.json"),
        ("cut.json.gz", gzip.compress(FILE)[:40], "cut.json.gz"),
        ("cut.zip", b"PK\x03\x04", "cut.zip"),
        ("other.json", b"[]", "not a BioASQ file"),
        ("type.json", FILE.replace(b"factoid", b"essay"), r"type.json, question 1 \(id a\).*essay"),
        ("body.json", FILE.replace(b"Which drug?", b" "), "'body' is missing"),
        ("squad.json", b'{"data": [{"paragraphs": [{}]}]}', "not valid SQuAD"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_questions(tmp_path / name)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "document"]), inner),
    max_leaves=4,
)


@given(st.sampled_from([*ITEM, "exact_answer", "ideal_answer"]), JSON)
def test_any_value_is_read_or_refused_with_its_place(field, value):
    try:
        assert all(isinstance(text, str) for text in parse_question(ITEM | {field: value}, "f.json", 2).passages)
    except ValueError as error:
        assert str(error).startswith("f.json, question 3")


def test_squad_offsets_are_repaired_and_absent_answers_counted(tmp_path):
    context = "Aspirin came first. Later, aspirin thinned the blood."
    answers = {"right": ("aspirin", 27), "off": ("aspirin", 25), "absent": ("heparin", 0)}
    qas = [
        {"id": id_, "question": "What?", "answers": [{"text": text, "answer_start": start}]}
        for id_, (text, start) in answers.items()
    ]
    qas += [{"id": "none", "question": "Who?", "answers": [], "is_impossible": True}, {"id": "q", "question": "Why?"}]
    (tmp_path / "s.json").write_text(json.dumps({"data": [{"paragraphs": [{"context": context, "qas": qas}]}]}))
    located, report = locate_answers(read_questions(tmp_path / "s.json"))
    assert [examples[0].answers for examples in located] == [(((27, 34),),), (((27, 34),),), ()]
    assert (report.used, report.moved, report.answer_absent, report.no_gold) == (3, 1, 1, 1)
    assert "3 of 5 used" in str(report)


def test_squad_lists_written_one_answer_to_a_question_are_joined(tmp_path):
    paragraphs = [
        {
            "context": "We gave aspirin and heparin.",
            "qas": [{"id": f"q_{at}", "question": "Which?", "answers": [answer]}],
        }
        for at, answer in enumerate([{"text": "aspirin", "answer_start": 8}, {"text": "heparin", "answer_start": 20}])
    ]
    (tmp_path / "s.json").write_text(json.dumps({"data": [{"paragraphs": paragraphs}]}))
    assert located_texts(locate_answers(read_questions(tmp_path / "s.json", "list"))[0]) == [["aspirin", "heparin"]]


@pytest.mark.parametrize(
    ("answer", "passage", "expected"),
    [
        ("IL-1", "IL-10 and il-1.", ["il-1"]),
        ("NO", "no NO was made", ["NO"]),
        ("breast  cancer ", "İ breast\u00a0cancer", ["breast\u00a0cancer"]),
        ("a.c", "abc", []),
        ("", "anything", []),
    ],
)
def test_finding_an_answer_as_written(answer, passage, expected):
    assert [passage[start:end] for start, end in find(answer, passage)] == expected


@pytest.mark.parametrize(
    ("answer", "passage", "expected"),
    [
        ("A gut microbe. ", "It is a gut microbe that", ["a gut microbe"]),
        ("The spleen", "in mouse spleen", ["spleen"]),
        ("zinc-binding enzyme", "a zinc binding enzyme", ["zinc binding enzyme"]),
        ("Zorbin is made in the left kidney.", "Only the left kidney makes it.", ["left kidney"]),
        ("renal cortex (RC)", "in the RC", ["RC"]),
        ("ZRB1 gene", "ZRB1 was lost", ["ZRB1"]),
        ("skin cancer", "the skin", []),
        ("1-2", "12 mice", []),
        ("splene", "the spleen", []),
    ],
)
def test_normalised_answers(answer, passage, expected):
    spans = find_normalised([answer], "Where is zorbin made, by which gene, in which cancer?", passage)
    assert [passage[start:end] for start, end in spans] == expected


@given(st.text("aA1 -.()İ\\", max_size=6), st.text("aA1 -.()İ\\", max_size=20))
def test_located_spans_are_trimmed_parts_of_the_passage(answer, passage):
    for start, end in find(answer, passage) + find_normalised([answer], "a", passage):
        assert 0 <= start < end <= len(passage)
        assert passage[start:end] == passage[start:end].strip()


def test_normalisation_can_be_switched_off_and_is_counted():
    questions = [
        question(passages=["It is the spleen", "Nothing."], answer=[["The spleen."]]),
        question(answer=[["x"]]),
    ]
    located, report = locate_answers(questions)
    assert located_texts(located) == [["the spleen"], []]
    assert (report.normalised, report.without_answer, report.no_passages) == (1, 1, 1)
    assert locate_answers(questions, normalise=False)[1].answer_absent == 1


def test_sampling_and_near_misses():
    located, _ = locate_answers(
        [
            question(
                "a", "What blocks zorbin?", ["Aspirin does.", "So aspirin did.", "Who knows.", "Hm."], [["aspirin"]]
            ),
            question("b", "Where?", ["Zorbin is in the liver.", "The liver has zorbin and aspirin."], [["liver"]]),
        ]
    )
    assert [bool(e.answers) for e in sample_passages(located, 1, 1, random.Random(0))] == [True, False, True]
    misses = near_misses(located, 2, random.Random(0))
    assert [(e.question, e.passage, e.answers) for e in misses] == [
        ("What blocks zorbin?", "Zorbin is in the liver.", ())
    ]


def test_overlap_is_dropped_and_reported(caplog):
    train = [
        question("a", "What is  ZORBIN ?"),
        question("b", "Old wording?"),
        question("c", "IL-6?"),
        question("c", "IL-6?"),
    ]
    held_out = [question("x", "What is zorbin"), question("b", "New wording?"), question("y", "IL-8?")]
    kept, overlap = drop_overlap(train, held_out)
    assert ([one.id for one in kept], overlap.held_out, overlap.repeated) == (["c"], ("a", "b"), ("c",))
    assert "dropped 2 training questions that recur in the dev or test data (a, b)" in caplog.text


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_corrections(tmp_path, separator):
    rows = [
        ["q_id", "new_question", "new_answer", "drop"],
        ["a", "Which one?", '"[\'x\', ""Crohn\'s""]"', ""],
        ["b", "", "", "1"],
        ["c", "", "[3H]thymidine", "UNICODE"],
        ["", "", "", ""],
        ["z", "", "", "1"],
    ]
    (tmp_path / "c.tsv").write_text("\ufeff" + "\r\n".join(map(separator.join, rows)), encoding="utf-8")
    corrections = read_corrections(tmp_path / "c.tsv")
    assert corrections["c"] == Correction(answer=["[3H]thymidine"])
    corrected, counts = apply_corrections([question(id_, answer=[["old"]]) for id_ in "abd"], corrections)
    assert [(one.body, one.exact_answer) for one in corrected] == [
        ("Which one?", [["x", "Crohn's"]]),
        ("Which drug?", [["old"]]),
    ]
    assert (counts.answers, counts.questions, counts.dropped, counts.unused) == (1, 1, 1, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id\tanswer\na\tx", "expected a header"),
        ("q_id\tanswer\na\tx", "expected a header"),
        ("q_id\tnew_answer\na\t['x', print(1)]", r"row 1 \(a\).*list of strings"),
        ("q_id\tdrop\na\tperhaps", "write 1"),
        ("q_id\tnew_answer\na\tx\na\ty", "second, different"),
    ],
)
def test_bad_corrections(tmp_path, text, message):
    (tmp_path / "c.tsv").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_corrections(tmp_path / "c.tsv")


def test_full_abstracts_replace_snippets(tmp_path, caplog):
    (tmp_path / "a.nbib").write_text("PMID- 11\nTI  - A title.\nAB  - The whole abstract.\n")
    snippets = tuple(
        Snippet(text, f"http://www.ncbi.nlm.nih.gov/pubmed/{pmid}")
        for text, pmid in zip("abc", (11, 11, 12), strict=True)
    )
    (whole,) = with_abstracts([BioASQQuestion("q", "list", "Which?", snippets)], [tmp_path / "a.nbib"])
    assert whole.passages == ["A title. The whole abstract.", "c"]
    assert "found 1 of 2 articles" in caplog.text
    with pytest.raises(ValueError, match="none of the 1 articles"):
        with_abstracts([BioASQQuestion("q", "list", "Which?", snippets[2:])], [tmp_path / "a.nbib"])


def test_the_real_files(real_data):
    questions = read_bioasq(sorted((real_data / "bioasq" / "golden").glob("[1-9]B*")))
    dev = [one for one in questions if one.source.startswith("8B")]
    assert (len(questions), sum(one.type == "factoid" for one in dev)) == (4300, 151)
    corrections = read_corrections(real_data / "bioasq" / "kudmis_corrections.tsv")
    assert (len(corrections), sum(one.drop for one in corrections.values())) == (152, 24)
