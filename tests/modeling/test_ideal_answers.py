import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_bart import save_bart
from transformers import AutoModelForTokenClassification, pipeline

from biomedqa.modeling.fields import exact_answer_field, share_named, verdict_of
from biomedqa.modeling.generator import AnswerGenerator, AnswerGeneratorOutput, entity_f1, recognise
from biomedqa.modeling.ranker import SentenceRanker, SentenceRankerOutput, select

QUESTION = "Which drug blocks the kinase?"


@pytest.fixture(scope="module")
def ranker(bert):
    return tiny.reader(SentenceRanker, bert)


@pytest.fixture(scope="module")
def generator(tmp_path_factory):
    return tiny.reader(AnswerGenerator, save_bart(tmp_path_factory.mktemp("bart")), max_answer_tokens=24)


@pytest.fixture(scope="module")
def recogniser(tmp_path_factory):
    """A token classifier for which every word is an entity."""
    labels = {0: "O", 1: "B-DRUG"}
    folder = tiny.save_encoder("bert", tmp_path_factory.mktemp("ner"), AutoModelForTokenClassification, id2label=labels)
    model = AutoModelForTokenClassification.from_pretrained(folder)
    model.classifier.bias.data[1] = 50
    model.save_pretrained(folder)
    return folder


def test_the_best_sentences_are_quoted_once_with_offsets(ranker):
    best = "Imatinib  blocks the TNF-α kinase."
    context = ["Mice were weighed each day.", f"RESULTS: It was found in a screen. {best}", best]
    encoded = ranker.processor.encode(ranker.processor.read({"question": QUESTION, "context": context}))
    (result,) = ranker.processor.decode([encoded], SentenceRankerOutput(logits=torch.tensor([-4.0, 1, 2])))
    assert (result["answer"], result["generated"]) == (f"It was found in a screen. {best}", False)
    quotes = [context[one["passage"]][one["start"] : one["end"]] for one in result["evidence"]]
    assert " ".join(quotes) == result["answer"]


def test_weak_and_off_subject_sentences_are_not_quoted(bert):
    processor = SentenceRanker.from_encoder(bert, relevance_margin=5).processor
    context = ["Fins regrow in zebrafish.", "Imatinib blocks the kinase.", "The kinase was cloned."]
    encoded = processor.encode(processor.read({"question": QUESTION, "context": context}))
    output = SentenceRankerOutput(logits=torch.tensor([0.9, 0.2, 0.14]).logit(), behind=torch.tensor([-6.0, 0, -1]))
    assert processor.decode([encoded], output)[0]["answer"] == context[1]


def test_a_near_copy_is_not_quoted_again():
    texts = ["Imatinib blocks the kinase in mice", "Imatinib blocks the kinase in mice too", "It is taken by mouth"]
    assert select(texts, [0.9, 0.7, 0.6], 12, 200) == [0, 2]


@given(st.lists(st.tuples(st.integers(1, 150), st.floats(0, 1)), min_size=1, max_size=8))
def test_an_answer_is_never_empty_or_too_long(rows):
    texts = [" ".join(f"w{row}x{word}" for word in range(length)) for row, (length, _) in enumerate(rows)]
    chosen = select(texts, [score for _, score in rows], 500, 200)
    assert 0 < sum(rows[index][0] for index in chosen) <= 200
    assert len(set(chosen)) == len(chosen)


def test_the_exact_answer_reaches_both_models(ranker, generator):
    item = {"question": QUESTION, "context": ["Imatinib blocks it.", "Aspirin blocks it."]}
    plain, told = (ranker(**ranker.processor([one])).logits for one in (item, item | {"exact_answer": "aspirin"}))
    assert not torch.allclose(plain, told)
    ids = generator.processor([item | {"exact_answer": [["aspirin", "ASA"], ["heparin"]]}])["input_ids"]
    assert f"{QUESTION} Answer: aspirin; heparin" in generator.processor.tokenizer.decode(ids)


def test_a_long_list_of_exact_answers_leaves_room_for_the_passage(generator):
    item = {"question": QUESTION, "context": "Imatinib blocks it.", "exact_answer": ["heparin"] * 500}
    assert "Imatinib blocks it." in generator.processor.tokenizer.decode(generator.processor([item])["input_ids"])


def test_forms_of_an_exact_answer():
    read = [exact_answer_field({"exact_answer": value}) for value in (" a ", ["a", ""], [["a"], []])]
    assert read == [[["a"]]] * 3
    assert [exact_answer_field({"exact_answer": value}) for value in (None, "", [], float("nan"))] == [[]] * 4
    with pytest.raises(ValueError, match="'exact_answer' must be text"):
        exact_answer_field({"exact_answer": {"answer": "a"}})
    with pytest.raises(ValueError, match="the limit is 1,000"):
        exact_answer_field({"exact_answer": ["a"] * 1001})
    assert [verdict_of([[name]]) for name in ("Yes.", "no", "NO")] == ["yes", "no", None]
    assert share_named([["IL-1"], ["il-6"]], "IL-10 and IL-6") == 0.5


def test_a_ranker_refuses_a_generators_options(ranker):
    with pytest.raises(ValueError, match="this one quotes"):
        pipeline("ideal-answer", model=ranker)(question=QUESTION, context="It is.", recogniser="a folder")


def test_entity_f1_counts_unrecognised_answers_and_other_entities():
    text, answer = "Imatinib mesylate, aspirin and Aspirin, unlike dasatinib.", [["imatinib"], ["dasatinib"], ["x"]]
    assert entity_f1(text, [], answer) == pytest.approx(4 / 5)
    assert entity_f1(text, [(0, 17), (19, 26), (31, 38)], answer) == pytest.approx(4 / 6)


def decode(generator, candidates, exact_answer, **options):
    """The answer, had the model written these candidates, one a passage."""
    processor = generator.processor
    context = [f"Passage {number} is long. It names the kinase." for number in range(len(candidates))]
    encoded = processor.encode(
        processor.read({"question": "Kinase?", "context": context, "exact_answer": exact_answer})
    )
    sequences = processor.tokenizer(candidates, padding=True, return_tensors="pt")["input_ids"]
    return processor.decode([encoded], AnswerGeneratorOutput(sequences=sequences), **options)[0]


def test_candidates_are_ranked_then_checked(generator):
    candidates = ["Aspirin does.", "Imatinib (and heparin.", "Imatinib and and heparin do", "Imatinib does."]
    result = decode(generator, candidates, ["imatinib", "heparin"])
    assert (result["answer"], result["generated"]) == ("Imatinib and heparin do.", True)
    assert (result["evidence"][0]["passage"], result["score"]) == (2, 0.5)


def test_a_recogniser_marks_down_other_entities(generator, recogniser):
    candidates = ["Aspirin, heparin or imatinib.", "Imatinib does."]
    assert decode(generator, candidates, "imatinib")["answer"] == candidates[0]
    for given_as in (recogniser, pipeline("token-classification", model=recogniser)):
        assert decode(generator, candidates, "imatinib", recogniser=given_as)["answer"] == candidates[1]


def test_a_recogniser_must_be_trained(bert):
    with pytest.raises(ValueError, match="no trained token-classification head"):
        recognise(["Imatinib does."], bert)


def test_a_candidate_may_not_reverse_the_verdict(generator):
    assert decode(generator, ["Yes, it does.", "No, it does not."], "no")["answer"] == "No, it does not."


def test_when_no_candidate_passes_a_sentence_is_quoted(generator):
    result = decode(generator, ["It blocks the"], None)
    assert (result["answer"], result["generated"]) == ("It names the kinase.", False)
    assert result["evidence"] == [{"passage": 0, "start": 19, "end": 39, "score": 1.0}]


def test_a_long_target_ends_after_a_whole_sentence(generator):
    item = {"question": QUESTION, "context": "It is.", "ideal_answer": "It blocks the kinase. The" + " dose" * 30 + "."}
    (labels,) = generator.processor([item], with_labels=True)["labels"]
    assert generator.processor.tokenizer.decode(labels) == "<s>It blocks the kinase.</s>"
