"""The yes/no and ideal-answer starters, on cases that a reader would find plain."""

import pytest
from transformers import pipeline

FILLER = " ".join(f"Cohort {number} was enrolled at the clinic and gave written consent." for number in range(300))
FINS = ["Zebrafish fins regenerate after amputation through a blastema.", "The blastema is a mass of progenitor cells."]


@pytest.fixture(scope="module")
def yesno():
    return pipeline("yesno-qa")


def test_the_verdict_follows_both_question_and_passage(yesno):
    questions = ["Does velotinib reduce the risk of stroke?", "Does velotinib increase the risk of stroke?"]
    passages = ["Velotinib cut the risk of stroke by a fifth.", "Velotinib raised the risk of stroke threefold."]
    results = yesno([{"question": question, "context": passage} for question in questions for passage in passages])
    assert [result["answer"] for result in results] == ["yes", "no", "no", "yes"]


def test_papers_for_against_and_on_another_subject(yesno):
    context = ["Velotinib improved survival in glioma.", "Velotinib failed to improve survival in glioma.", FINS[0]]
    evidence = yesno(question="Is velotinib effective for glioma?", context=context)["evidence"]
    assert {entry["passage"]: entry["answer"] for entry in evidence} == {0: "yes", 1: "no", 2: "neither"}


def test_a_verdict_in_the_last_of_three_thousand_words(yesno):
    text = f"{FILLER} Metformin did not lower HbA1c."
    result = yesno(question="Does metformin lower HbA1c?", context=text)
    (entry,) = result["evidence"]
    assert (result["answer"], text[entry["start"] : entry["end"]]) == ("no", "Metformin did not lower HbA1c.")


def test_an_ideal_answer_quotes_nothing_off_the_subject():
    finding = "Warfarin inhibits vitamin K epoxide reductase."
    contexts = [f"{FILLER} {finding}", [*FINS, finding]]
    results = pipeline("ideal-answer")(
        [{"question": "What is the target of warfarin?", "context": c} for c in contexts]
    )
    assert [result["answer"] for result in results] == [finding, finding]
