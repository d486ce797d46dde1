"""The shipped cloze starter, on its real encoder."""

from itertools import islice

import pytest
from cloze_samples import drug_questions, read_lines, scores, write_lines
from places import ROOT
from transformers import pipeline

from biomedqa.data.cloze_building import build_questions
from biomedqa.data.exports import read_documents
from biomedqa.data.flat_rows import read_flat_rows
from biomedqa.modeling.cloze_questions import gold_answer
from biomedqa.training.recipe import load_recipe
from biomedqa.training.run import train

EXAMPLES = read_lines(ROOT / "examples" / "cloze.jsonl")


@pytest.fixture(scope="module")
def cloze():
    return pipeline("cloze-qa")


def test_the_readmes_questions_are_answered_rightly(cloze):
    assert [answer["answer"] for answer in cloze(EXAMPLES)] == [row["answer"] for row in EXAMPLES]


def test_the_most_frequent_entity_can_be_the_answer(cloze):
    context = (
        "Imatinib was given to 60 patients with leukaemia. Imatinib was well tolerated, and only two of those on "
        "imatinib had nausea. Most patients on imatinib went into remission, unlike those given interferon."
    )
    names = ["imatinib", "interferon", "nausea", "leukaemia"]
    assert (
        cloze(context=context, question="Remission of leukaemia after treatment with XXXX.", candidates=names)["answer"]
        == "imatinib"
    )


def test_the_answer_is_found_in_the_last_sentence_of_3000_words(cloze):
    context = "Some had taken aspirin before. " + "Visits took place every month at one of the clinics. " * 300
    context += "Hearing loss was caused by cisplatin."
    answer = cloze(context=context, question="Hearing loss caused by XXXX.", candidates=["aspirin", "cisplatin"])
    assert (answer["answer"], answer["start"]) == ("cisplatin", len(context) - 10)


def test_batches_and_bf16_keep_the_scores(cloze):
    alone = [scores(cloze(row)) for row in EXAMPLES]
    for tolerance, pipe in ((1e-4, cloze), (0.05, pipeline("cloze-qa", model=cloze.model, precision="bf16"))):
        for answer, expected in zip(pipe(EXAMPLES), alone, strict=True):
            assert scores(answer) == pytest.approx(expected, abs=tolerance)


def test_adapting_the_starter_keeps_what_it_knew(tmp_path):
    data = write_lines(tmp_path / "rows.jsonl", drug_questions(16))
    model = train(load_recipe("mention-adapt", train=data, dev=data, output=str(tmp_path / "run"), batch_size=8))
    assert len(model.config.provenance["earlier_stages"]) == 2
    assert [answer["answer"] for answer in pipeline("cloze-qa", model=model)(EXAMPLES)] == [
        row["answer"] for row in EXAMPLES
    ]


def test_real_dev_questions(cloze, real_data):
    papers = read_documents(real_data / "pubtator" / "val.pubtator.gz")
    plain = (row for paper in papers for row in build_questions(paper, filters="none", forms=["plain"]))
    for rows in (read_flat_rows(real_data / "pubcloze" / "val.jsonl.gz"), plain):
        asked = list(islice(rows, 60))
        assert sum(answer["answer"] == gold_answer(row) for answer, row in zip(cloze(asked), asked, strict=True)) >= 42
