"""What the yes/no and ideal-answer pipelines do alike, with each of their three models."""

import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st
from tiny_bart import save_bart
from transformers import pipeline

from biomedqa.modeling.generator import AnswerGenerator
from biomedqa.modeling.ranker import SentenceRanker
from biomedqa.modeling.sentences import shortlist, split_passages
from biomedqa.modeling.yesno import YesNoClassifier

QUESTION = "Does warfarin block the receptor?"
FINDING = "Warfarin blocks the receptor in mice."
ITEM = {"question": QUESTION, "context": ["The dose fell. Aspirin reduces stroke risk.", FINDING]}
FILLER = " ".join(f"Trial {number} treated patients with heparin." for number in range(500))


@pytest.fixture(scope="module", params=[YesNoClassifier, SentenceRanker, AnswerGenerator])
def model_and_base(request, encoders, tmp_path_factory):
    if request.param is AnswerGenerator:
        base = save_bart(tmp_path_factory.mktemp("bart"))
        return tiny.reader(AnswerGenerator, base, max_answer_tokens=8), base
    return tiny.reader(request.param, encoders["roberta"]), encoders["roberta"]


@pytest.fixture(scope="module")
def pipe(model_and_base):
    model, _ = model_and_base
    return pipeline(model.config.task, model=model)


def assert_same(one, other):
    assert (one["answer"], one["score"]) == (other["answer"], pytest.approx(other["score"], abs=1e-4))
    assert one["evidence"] == [pytest.approx(entry, abs=1e-4) for entry in other["evidence"]]


@pytest.mark.parametrize("batch_size", [1, 2, 16])
def test_an_answer_does_not_depend_on_its_neighbours(pipe, batch_size):
    long = {"question": "Is heparin a drug?", "context": FILLER[:900].replace(".", ",")}
    assert_same(pipe(**ITEM), pipe([long, ITEM, long], batch_size=batch_size)[1])


@pytest.mark.parametrize("filler", [FILLER, FILLER.replace(".", ",")], ids=["sentences", "no full stops"])
def test_the_end_of_a_long_text_is_read(pipe, filler):
    text = f"{filler} {FINDING}"
    encoded = pipe.processor.encode(pipe.processor.read({"question": QUESTION, "context": text}))
    last = encoded.sentences[-1]
    assert text[last.start : last.end].endswith(FINDING)
    assert pipe.processor.tokenizer.decode(encoded.windows[-1].input_ids).count("in mice") == 1
    result = pipe(question=QUESTION, context=text)
    assert all(0 <= entry["score"] <= 1 for entry in [result, *result["evidence"]])


def test_offsets_index_the_callers_text(pipe):
    sentence = "İ 😀 TNF-α  blocks the\u00a0receptor."
    (entry,) = pipe(question=QUESTION, context=f"\u00a0 {sentence}\n")["evidence"]
    assert f"\u00a0 {sentence}\n"[entry["start"] : entry["end"]].strip() == sentence


def test_special_tokens_in_a_passage_are_text(pipe):
    def specials(text):
        ids = pipe.processor([{"question": QUESTION, "context": text}])["input_ids"].tolist()
        return [token for token in ids if token in pipe.processor.tokenizer.all_special_ids]

    assert specials("It blocks <s> and </s> [SEP] cells.") == specials("It blocks cells.")


@pytest.mark.parametrize("text", ["\u200b", "...", "RESULTS:", "x"])
def test_a_passage_without_words_is_still_answered(pipe, text):
    assert 0 <= pipe(question=QUESTION, context=text)["score"] <= 1


def test_an_empty_list(pipe):
    assert pipe([]) == []


@pytest.mark.parametrize("field", ["question", "context"])
@pytest.mark.parametrize("value", [None, float("nan"), " "])
def test_a_blank_field_is_named_with_its_item(pipe, field, value):
    with pytest.raises(ValueError, match=f"Item 1: '{field}'"):
        pipe([ITEM, ITEM | {field: value}])


def test_limits_are_named(pipe):
    with pytest.raises(ValueError, match="Item 1: 'question' has .* tokens; the limit"):
        pipe([ITEM, ITEM | {"question": "Is it " + "a drug " * 100}])
    with pytest.raises(ValueError, match="1,000,000"):
        pipe(question=QUESTION, context=["word " * 100_001] * 2)


def test_an_untrained_head_never_answers(model_and_base):
    model, base = model_and_base
    for untrained in (base, type(model).from_encoder(base)):
        with pytest.raises(ValueError, match="biomedqa train"):
            pipeline(model.config.task, model=untrained)


def test_a_saved_model_answers_the_same(pipe, tmp_path):
    pipe.save_pretrained(tmp_path)
    assert_same(pipe(ITEM), pipeline(pipe.task, model=str(tmp_path))(ITEM))


@pytest.mark.parametrize("model_class", [YesNoClassifier, SentenceRanker])
def test_every_encoder_family(model_class, encoder):
    pipe = pipeline(model_class.config_class.task, model=tiny.reader(model_class, encoder))
    assert_same(pipe(ITEM), pipe([ITEM | {"context": FILLER[:300].replace(".", "")}, ITEM])[1])


@given(st.lists(st.text("aB .:\n\u00a0İ😀", max_size=40).filter(str.strip), min_size=1, max_size=3))
def test_sentences_cover_every_passage(passages):
    sentences = split_passages(passages)
    assert all(passages[one.passage][one.start : one.end] == one.text == one.text.strip() for one in sentences)
    assert "".join("".join(one.text for one in sentences).split()) == "".join("".join(passages).split())


def test_headings_are_dropped_and_names_are_not():
    texts = [one.text for one in split_passages(["MATERIALS AND METHODS: We dosed mice. CADASIL: a review."])]
    assert texts == ["We dosed mice.", "CADASIL: a review."]


def test_the_shortlist_can_keep_every_passage():
    sentences = split_passages([f"{FINDING} Warfarin blocks it.", "Fins regrow. They do."])
    assert [one.passage for one in shortlist(QUESTION, sentences, 2)] == [0, 0]
    assert [one.text for one in shortlist(QUESTION, sentences, 1, each_passage=True)] == [FINDING, "Fins regrow."]
