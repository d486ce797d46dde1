"""factoid-qa and list-qa: what every pipeline promises, and their own answers."""

import logging
import math

import pytest
import tiny
import torch
from hand_set import pointing
from transformers import AutoModel, AutoModelForQuestionAnswering, pipeline

from biomedqa import ListReader, SpanReader

QUESTION = "Which drug inhibits the kinase?"
READERS = pytest.mark.parametrize("reader", [SpanReader, ListReader])
METHODS = pytest.mark.parametrize("method", ["bio", "io", "start-end", "combined"])
RERANKER = {"form_mass": 1.0, "total_mass": -1.0, "long_form": 3.0, "bias": 2.0, "clean_right": 0.5}


def random_pipeline(reader, encoder, **settings):
    settings |= {"threshold": 0.0} if reader is ListReader else {}
    return pipeline(reader.config_class.task, model=tiny.reader(reader, encoder, **settings), precision="fp32")


def names(result):
    return [answer["answer"] for answer in result["answers"]]


def quoted(passages, answer):
    return [passages[piece["passage"]][piece["start"] : piece["end"]] for piece in answer["evidence"]]


@READERS
@pytest.mark.parametrize("reranker", [None, RERANKER])
def test_a_question_gets_the_same_answers_beside_a_long_one(reader, encoder, reranker):
    pipe = random_pipeline(reader, encoder, reranker=reranker)
    short = {"question": QUESTION, "context": ["Imatinib blocks the kinase.", "Aspirin reduces stroke risk in mice."]}
    long = {"question": QUESTION, "context": "the patients treated with heparin fell. " * 60}
    alone = pipe(short, top_k=5)
    assert alone["answers"]
    for batch_size in (1, 3):
        beside = pipe([long, short, long], batch_size=batch_size, top_k=5)[1]
        assert names(beside) == names(alone)
        assert [a["score"] for a in beside["answers"]] == pytest.approx(
            [a["score"] for a in alone["answers"]], abs=1e-4
        )


@READERS
@pytest.mark.parametrize("reranker", [None, RERANKER])
def test_a_passage_counts_for_its_weight(reader, bert, reranker):
    pipe = pointing(reader, bert, {"imatinib": 6, "aspirin": 6}, reranker=reranker)
    item = {"question": QUESTION, "context": ["It was imatinib.", "It was aspirin.", "It was aspirin."]}
    assert pipe(item) == pipe(**item, weights=torch.ones(3))
    assert names(pipe(**item, weights=[1, 0.1, 0.1]))[0] == "imatinib"
    assert names(pipe(**item, weights=[0, 1, 1]))[0] == "aspirin"


@pytest.mark.parametrize("weights", [[1], [1, 2], [1, math.nan], [1, "1"], "11", 1])
def test_bad_weights_are_refused(bert, weights):
    with pytest.raises(ValueError, match="'weights' must be"):
        random_pipeline(SpanReader, bert)(question=QUESTION, context=["One.", "Two."], weights=weights)


@READERS
def test_an_answer_in_the_last_sentence_of_3000_words(reader, encoder):
    text = "the mice fell. " * 1000 + "It was imatinib."
    best = pointing(reader, encoder, {"imatinib": 6})(question=QUESTION, context=text)["answers"][0]
    assert (best["evidence"][0]["start"], best["answer"]) == (text.index("imatinib"), "imatinib")
    assert 0.9 < best["score"] <= 1


@READERS
def test_an_answer_is_found_once_wherever_a_window_ends(reader, bert):
    pipe = pointing(reader, bert, {"tumour necrosis factor": 6})
    texts = ["mice " * before + "tumour necrosis factor " + "fell " * (150 - before) for before in range(150)]
    for text, result in zip(texts, pipe([{"question": QUESTION, "context": text} for text in texts]), strict=True):
        best = result["answers"][0]
        assert quoted([text], best) == ["tumour necrosis factor"]
        assert 0.9 < best["score"] <= 1


@READERS
@pytest.mark.parametrize("before", ["TNF-α ", "İİİ ", "🧬🧬 ", "dose  was   ", "dose\u00a0", "[SEP] <s> </s> ", "\n\t"])
@pytest.mark.parametrize("answer", ["imatinib", "TNF-β"])
def test_offsets_index_the_callers_text(reader, encoder, before, answer):
    text = f"{before}{answer} blocks it."
    best = pointing(reader, encoder, {answer: 6})(question=QUESTION, context=text)["answers"][0]
    assert best["answer"] == answer
    assert (best["evidence"][0]["start"], best["evidence"][0]["end"]) == (len(before), len(before) + len(answer))


@READERS
def test_every_answer_of_a_random_network_is_its_first_evidence(reader, encoder):
    passages = [
        "İ  TNF-α (tumour\u00a0factor [x]) 🧬 fell (p<0.05), [SEP] mice) and (cells",
        "\u200b",
        "((",
        "IL-6/IL-8.",
    ]
    answers = random_pipeline(reader, encoder, reranker=RERANKER)(question=QUESTION, context=passages, top_k=30)[
        "answers"
    ]
    assert answers
    for answer in answers:
        text = answer["answer"]
        assert quoted(passages, answer)[0] == text == text.strip()
        assert (text.count("("), text.count("[")) == (text.count(")"), text.count("]"))
        assert 0 <= answer["score"] <= 1


@READERS
@pytest.mark.parametrize("gap", ["\u00a0", "  ", "\r\n      "])
def test_spacing_changes_no_answer(reader, encoder, gap):
    pipe = random_pipeline(reader, encoder, reranker=RERANKER)
    text = "Imatinib, at ≥ 5 mg, blocks tumour necrosis factor (TNF) in mice."
    clean = pipe(question=QUESTION, context=text)["answers"]
    spaced = pipe(question=QUESTION.replace(" ", gap), context=f" {text} ".replace(" ", gap))["answers"]
    assert [answer["answer"].split() for answer in spaced] == [answer["answer"].split() for answer in clean]
    assert [answer["score"] for answer in spaced] == pytest.approx([answer["score"] for answer in clean], abs=1e-5)


@READERS
def test_special_tokens_in_a_passage_are_ordinary_text(reader, encoder):
    processor = tiny.reader(reader, encoder).processor
    special = torch.tensor(processor.tokenizer.all_special_ids)

    def count(text):
        return int(torch.isin(processor([{"question": "what", "context": text}])["input_ids"], special).sum())

    assert count("a [SEP] <s> </s> [CLS] b") == count("a b")


@READERS
def test_bad_items_are_named(reader, bert):
    pipe = random_pipeline(reader, bert)
    good = {"question": QUESTION, "context": "Imatinib does."}
    assert pipe([]) == []
    for field in ("question", "context"):
        for value in (None, math.nan, " \n"):
            with pytest.raises(ValueError, match=f"Item 1: '{field}'"):
                pipe([good, good | {field: value}])
    with pytest.raises(ValueError, match="Item 1: 'question' has 200 tokens"):
        pipe([good, good | {"question": "what " * 200}])
    with pytest.raises(ValueError, match="limit is 1,000,000"):
        pipe(question=QUESTION, context=["mice " * 1000] * 201)
    with pytest.raises(ValueError, match="top_k must be"):
        pipe(good, top_k=0)


@READERS
def test_an_untrained_head_never_answers(reader, bert):
    task = reader.config_class.task
    for model in (bert, reader.from_encoder(bert), AutoModelForQuestionAnswering.from_pretrained(bert)):
        with pytest.raises(ValueError, match="biomedqa train"):
            pipeline(task, model=model)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_a_squad_checkpoint_works_as_it_is(family, tmp_path, caplog, monkeypatch):
    folder = tiny.save_encoder(family, tmp_path, AutoModelForQuestionAnswering)
    stock = AutoModelForQuestionAnswering.from_pretrained(folder).eval()
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    pipe = pipeline("factoid-qa", model=folder, precision="fp32")
    assert "LOAD REPORT" not in caplog.text
    item = {"question": "which drug", "context": "imatinib blocks the kinase"}
    with torch.no_grad():
        expected = stock(**pipe.processor.tokenizer(item["question"], item["context"], return_tensors="pt"))
        logits = pipe.model(**pipe.processor([item])).span_logits
    assert torch.allclose(logits, torch.cat([expected.start_logits, expected.end_logits]).T, atol=1e-5)
    assert pipeline("factoid-qa", model=stock, precision="fp32")(item) == pipe(item)
    assert pipeline("list-qa", model=folder)(item, min_answers=1)["answers"]
    other_revision = AutoModel.from_pretrained(folder)
    other_revision.get_input_embeddings().weight.data += 1
    with pytest.raises(ValueError, match="differs from the default revision"):
        pipeline("factoid-qa", model=other_revision)
    # Its head says nothing about tags.
    assert not ListReader.from_encoder(folder, method="bio").config.trained


@READERS
def test_saving_and_loading_keeps_the_answers(reader, bert, tmp_path):
    pipe = random_pipeline(reader, bert, reranker=RERANKER)
    pipe.save_pretrained(tmp_path)
    item = {"question": QUESTION, "context": "Imatinib blocks the kinase in mice."}
    assert pipeline(pipe.task, model=AutoModel.from_pretrained(tmp_path), precision="fp32")(item) == pipe(item)


@READERS
@pytest.mark.parametrize(
    "passages",
    [["Imatinib blocks it.", "We gave imatinib.", "Then imatinib did."], ["Imatinib, then imatinib; last imatinib."]],
)
def test_one_answer_three_times_takes_one_rank(reader, bert, passages):
    pipe = pointing(reader, bert, {"imatinib": 6, "Imatinib": 6}, max_answer_tokens=2)
    result = pipe(question=QUESTION, context=passages, top_k=5)
    assert [name.lower() for name in names(result)].count("imatinib") == 1
    assert [text.lower() for text in quoted(passages, result["answers"][0])] == ["imatinib"] * 3


def test_evidence_is_summed_over_passages(bert):
    passages = ["It is aspirin.", "It is heparin.", "Or heparin.", "Give heparin."]
    result = pointing(SpanReader, bert, {"aspirin": 3, "heparin": 0})(question=QUESTION, context=passages, top_k=2)
    assert names(result) == ["heparin", "aspirin"]
    assert result["score"] == pytest.approx(1.5 / 2.5, abs=0.01)
    assert [piece["score"] for piece in result["answers"][0]["evidence"]] == pytest.approx([0.5] * 3, abs=0.01)


@READERS
@pytest.mark.parametrize(
    "marked", ["tumour necrosis factor (TNF)", "tumour necrosis factor (TNF", "tumour necrosis factor"]
)
def test_an_abbreviation_and_its_long_form_are_one_answer(reader, bert, marked):
    passages = ["It blocks tumour necrosis factor (TNF) in mice.", "So TNF, too, fell."]
    result = pointing(reader, bert, {marked: 6, "TNF,": 6})(question=QUESTION, context=passages)
    first, *rest = result["answers"]
    assert {piece["passage"] for piece in first["evidence"]} == {0, 1}
    assert "TNF" in (first["answer"], *first["synonyms"])
    assert not {"TNF", "tumour necrosis factor", "tumour necrosis factor (TNF)"} & {other["answer"] for other in rest}


def test_the_reranker_chooses_the_form_and_ignores_unrelated_passages(bert):
    passages = ["It blocks tumour necrosis factor (TNF).", "So TNF, too, fell."]
    phrases = {"tumour necrosis factor": 0, "TNF,": 6}
    assert pointing(SpanReader, bert, phrases)(question=QUESTION, context=passages)["answer"] == "TNF"
    pipe = pointing(SpanReader, bert, phrases, reranker=RERANKER)
    result = pipe(question=QUESTION, context=passages)
    assert result["answer"] == "tumour necrosis factor"
    padded = pipe(question=QUESTION, context=passages + ["The mice fell."] * 20)
    assert padded["score"] == pytest.approx(result["score"], abs=0.01)


def test_a_passage_with_no_word_gives_no_answer(bert):
    assert random_pipeline(SpanReader, bert)(question=QUESTION, context="?!") == {
        "answer": None,
        "score": 0.0,
        "answers": [],
    }


@METHODS
def test_a_list_holds_every_answer_above_the_threshold(method, encoder):
    passages = ["We gave breast cancer cells aspirin.", "Then heparin.", "Not insulin."]
    pipe = pointing(
        ListReader, encoder, {"breast cancer": 4, "heparin": 2, "insulin": -1.5}, method=method, threshold=0.3
    )
    assert names(pipe(question=QUESTION, context=passages)) == ["breast cancer", "heparin"]
    assert names(pipe(question=QUESTION, context=passages, threshold=0.01))[2:] == ["insulin"]
    assert names(pipe(question=QUESTION, context=passages, top_k=1)) == ["breast cancer"]


@pytest.mark.parametrize(("method", "expected"), [("bio", ["aspirin", "heparin"]), ("io", ["aspirin heparin"])])
def test_only_bio_tags_part_adjacent_answers(method, expected, bert):
    pipe = pointing(ListReader, bert, {"aspirin": 5, "heparin": 5}, method=method)
    assert sorted(names(pipe(question=QUESTION, context="We gave aspirin heparin today."))) == expected


def test_a_long_list_in_one_sentence_is_whole(bert):
    genes = [f"{letter}{digit}" for letter in "bcd" for digit in range(8)]
    pipe = pointing(ListReader, bert, dict.fromkeys(genes, 5), method="io")
    assert sorted(names(pipe(question="which", context=", ".join(genes)))) == genes


def test_the_count_rule(bert):
    passages = ["It is aspirin.", "It is heparin.", "It is insulin."]
    phrases = {"aspirin": 4, "heparin": 2, "insulin": -2}
    pipe = pointing(ListReader, bert, phrases, method="start-end")
    assert names(pipe(question="List 3 drugs.", context=passages)) == ["aspirin", "heparin", "insulin"]
    assert len(names(pipe(question="List drugs for type 3 disease.", context=passages))) == 2
    pipe.model.config.count_rule = False
    assert len(names(pipe(question="List 3 drugs.", context=passages))) == 2


def test_a_list_from_unrelated_passages_is_empty_unless_an_answer_is_demanded(bert):
    pipe = pointing(ListReader, bert, {"fins": -4})
    item = {"question": "List 3 targets of warfarin.", "context": "Zebrafish regrow their fins."}
    assert pipe(item) == {"answers": []}
    assert names(pipe(item, min_answers=1))[0] == "fins"
    with pytest.raises(ValueError, match="threshold must be"):
        pipe(item, threshold=30)


@READERS
@pytest.mark.parametrize(
    ("marked", "whole"),
    [("0.41", "–0.41"), ("CD34", "CD34-"), ("p.Trp24", "p.Trp24*"), ("65", "≥65"), ("HLA-B", "HLA-B*57:01")],
)
def test_an_answer_keeps_its_signs(reader, encoder, marked, whole):
    passage = f"In mice it was {whole}, as in patients."
    best = pointing(reader, encoder, {marked: 8})(question=QUESTION, context=passage)["answers"][0]
    assert [best["answer"]] == quoted([passage], best) == [whole]


@READERS
def test_opposite_values_are_never_pooled(reader, bert):
    passages = ["It changed by -2.1 kg in mice.", "It changed by 2.1 kg in patients.", "It changed by −2.1 kg here."]
    answers = pointing(reader, bert, {"2.1 kg": 8})(question=QUESTION, context=passages)["answers"]
    supported = {answer["answer"]: {piece["passage"] for piece in answer["evidence"]} for answer in answers}
    assert (supported.get("-2.1 kg") or supported["−2.1 kg"], supported["2.1 kg"]) == ({0, 2}, {1})
