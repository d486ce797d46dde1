"""Hard inputs for the cloze pipeline, with every model."""

import random

import numpy as np
import pytest
import tiny
from cloze_samples import FILLER, PLAIN, ROW, scores
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from transformers import pipeline

from biomedqa.modeling.cloze_questions import read_cloze
from biomedqa.registry import TASKS

MODELS = TASKS["cloze-qa"].models


@pytest.fixture(scope="module", params=MODELS, ids=lambda model: model.__name__)
def pipe(request, bert):
    return pipeline("cloze-qa", model=tiny.reader(request.param, bert))


def mentions(context, candidates, synonyms=False):
    question = read_cloze({"context": context, "question": "XXXX?", "candidates": candidates}, synonyms)
    return {one.label: [context[start:end] for start, end in one.spans] for one in question.candidates}


def test_an_answer_has_the_documented_shape(pipe):
    answer = pipe(**PLAIN)
    assert answer == answer["ranking"][0] | {"ranking": answer["ranking"]}
    assert set(answer) == {"answer", "score", "start", "end", "ranking"}
    assert sum(scores(answer).values()) == pytest.approx(1)
    assert list(scores(answer).values()) == sorted(scores(answer).values(), reverse=True)


def test_a_biomrc_row_is_answered_by_identifier(pipe):
    for entry in pipe(ROW)["ranking"]:
        assert ROW["abstract"][entry["start"] : entry["end"]] == entry["answer"]
    setting_b = ROW | {"entities_list": ["@entity7", "@entity1", "@entity12", "@entity3"], "answer": "@entity12"}
    assert set(scores(pipe(setting_b))) == set(setting_b["entities_list"])


def test_lists_give_lists_and_other_iterables_stream(pipe):
    assert pipe([]) == []
    expected = pipe([PLAIN] * 3)
    assert list(pipe(Dataset.from_list([PLAIN] * 3))) == expected
    endless = (PLAIN for _ in iter(int, 1))
    assert next(pipe(endless, batch_size=2))["answer"] == expected[0]["answer"]


@pytest.mark.parametrize("batch_size", [1, 2, 16])
def test_neighbours_in_a_batch_change_nothing(pipe, batch_size):
    long = PLAIN | {"context": FILLER * 60 + PLAIN["context"]}
    together = pipe([long, PLAIN, ROW], batch_size=batch_size)
    for item, answer in zip([long, PLAIN, ROW], together, strict=True):
        assert scores(answer) == pytest.approx(scores(pipe(item)), abs=1e-5)


def test_the_last_sentence_of_3000_words_is_read(pipe):
    context = "Aspirin fell. " + FILLER * 430 + "It was warfarin."
    answer = pipe(context=context, question="XXXX fell.", candidates=["warfarin", "aspirin"])
    [last] = [entry for entry in answer["ranking"] if entry["answer"] == "warfarin"]
    assert (last["start"], last["end"]) == (len(context) - 9, len(context) - 1)
    assert 0 < last["score"] < 1


def test_a_mention_across_any_windows_edge_is_found(pipe):
    name = "tumour necrosis factor"
    items = [
        PLAIN | {"context": "a " * n + name + " a" * (130 - n) + " aspirin", "candidates": [name, "aspirin"]}
        for n in range(35, 95, 2)
    ]
    for item, answer in zip(items, pipe(items), strict=True):
        assert all(
            item["context"][one["start"] : one["end"]] == one["answer"] and 0 < one["score"] < 1
            for one in answer["ranking"]
        )


@pytest.mark.parametrize("model", MODELS)
def test_offsets_index_the_callers_own_text(model, encoder):
    context = "İ 😀 mice  had\u00a0TNF-α,  then İzmir   virus and e\u0301tude 😀 too."
    answer = pipeline("cloze-qa", model=tiny.reader(model, encoder))(
        context=context, question="İ 😀 XXXX mice?", candidates=["TNF-α", "İzmir   virus", "e\u0301tude", "😀", "mice"]
    )
    assert all(context[entry["start"] : entry["end"]] == entry["answer"] for entry in answer["ranking"])


def test_special_tokens_in_text_are_ordinary_text(encoder):
    processor = tiny.reader(MODELS[0], encoder).processor
    tokens = processor.tokenize(
        processor.read(PLAIN | {"context": "[SEP] <s> </s> [MASK] <mask> [CLS] [PAD] warfarin"})
    )
    assert not set(tokens.context.ids) & set(processor.tokenizer.all_special_ids)


@pytest.mark.parametrize("field", ["context", "question", "candidates"])
@pytest.mark.parametrize("value", [None, float("nan"), " \n", "\ud800"])
def test_an_unusable_field_is_named_with_its_item(pipe, field, value):
    with pytest.raises(ValueError, match=f"Item 1: '{field}'"):
        pipe([PLAIN, PLAIN | {field: value}])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"question": "XXXX " + FILLER * 20}, "Item 0: 'question' has .* tokens; the limit"),
        ({"context": "a" * 1_000_001}, "limit is 1,000,000"),
        ({"candidates": [f"c{n}" for n in range(1001)]}, "limit is 1,000"),
        ({"candidates": ["a" * 1001]}, "limit is 1,000"),
        ({"question": "Which drug?"}, "exactly one blank, and has 0"),
        ({"question": "XXXX and [MASK]"}, "exactly one blank, and has 2"),
        ({"candidates": ["heparin"]}, "None of 'candidates' occurs"),
        ({"candidates": "warfarin"}, "must be a list"),
        ({"candidates": ["warfarin", ""]}, "'candidates' is blank"),
    ],
)
def test_refusals_name_their_cause(pipe, change, message):
    with pytest.raises(ValueError, match=message):
        pipe(PLAIN | change)


def test_a_misspelt_keyword_is_an_error(pipe):
    with pytest.raises(ValueError, match="takes no 'candidate'"):
        pipe(context="a", question="XXXX", candidate=["a"])


def test_an_untrained_head_never_answers(bert, tmp_path):
    MODELS[0].from_encoder(bert).save_pretrained(tmp_path)
    for model in (bert, str(tmp_path)):
        with pytest.raises(ValueError, match="biomedqa train"):
            pipeline("cloze-qa", model=model)


@pytest.mark.parametrize("blank", [".XXXX", "[MASK]", "<mask>", "@placeholder", "____"])
def test_every_way_to_write_the_blank_is_the_same(pipe, blank):
    assert pipe(PLAIN | {"question": f"The {blank} dose."}) == pipe(PLAIN | {"question": "The XXXX dose."})


def test_an_absent_candidate_is_ranked_last_and_said(pipe):
    answer = pipe(PLAIN | {"candidates": ["heparin", *PLAIN["candidates"]]})
    assert answer["ranking"][:-1] == pipe(PLAIN)["ranking"]
    assert answer["ranking"][-1] == {
        "answer": "heparin",
        "score": 0,
        "start": None,
        "end": None,
        "note": "never occurs in the context",
    }


def test_order_and_repeats_of_200_candidates_change_nothing(pipe):
    names = [f"il{number}" for number in range(200)]
    item = {"context": ". ".join(names), "question": "XXXX fell.", "candidates": names}
    shuffled = np.array(random.Random(0).sample(names * 2, 400))
    answer = pipe(item)
    assert len(answer["ranking"]) == 200
    assert pipe(item | {"candidates": shuffled}) == answer


def test_two_entities_with_one_name_stay_apart(pipe):
    row = ROW | {"entities_list": [f"@entity{n} :: ('{n}', 'Gene') :: ['kinase']" for n in (1, 12)]}
    assert [len(one.spans) for one in read_cloze(row).candidates] == [1, 2]
    answer = scores(pipe(row))
    # A language model reads names alone, so it can only tie them.
    assert (len(answer), len(set(answer.values()))) == (2, 2 - (pipe.model.config.model_type == "likelihood-reader"))


def test_the_answers_own_names_never_reach_the_model(pipe):
    other = ROW | {"answer": "@entity12 :: (MESH:D2,Chemical) :: ['heparin']"}
    assert pipe(other) == pipe(ROW) == pipe({key: value for key, value in ROW.items() if key != "answer"})
    assert pipe.processor([other], with_labels=True)["labels"].tolist() == [1]


def test_each_candidate_has_its_own_whole_mentions():
    text = "interleukin-10, interleukin-6, IL-10, IL-1, IL-1β, breast cancer, cancer, precancerous"
    names = ["interleukin-6", "interleukin-10", "IL-1", "IL-10", "cancer", "breast cancer"]
    assert mentions(text, names) == {name: [name] for name in names}
    assert {one.label: len(one.spans) for one in read_cloze(ROW).candidates}["@entity1"] == 1


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        ("It was CD34- or CD34+.", {"CD34-": ["CD34-"], "CD34+": ["CD34+"]}),
        ("By −2.1 kg, or 2.1 kg at 2.5 mg or 5 mg.", {"2.1 kg": ["2.1 kg"], "5 mg": ["5 mg"]}),
        ("By −2.1 kg, or 2.1 kg.", {"2.1 kg": ["2.1 kg"], "-2.1 kg": ["−2.1 kg"]}),
        ("WARFARIN was given.", {"warfarin": ["WARFARIN"]}),
        ("Warfarin, then warfarin.", {"warfarin": ["Warfarin", "warfarin"]}),
        ("There was no rise in NO. No change.", {"NO": ["NO"]}),
        ("There was no rise in NO.", {"NO": ["NO"], "no": ["no"]}),
        ("IL\u20116 and breast\u00a0 cancer", {"IL-6": ["IL\u20116"], "breast cancer": ["breast\u00a0 cancer"]}),
    ],
)
def test_case_and_typography(context, expected):
    assert mentions(context, list(expected)) == expected


def test_abbreviations_and_plurals_are_mentions_but_take_none_from_a_given_name():
    text = "Tumour necrosis factor (TNF) rose in tumours. TNF fell in one tumour."
    assert mentions(text, ["tumour necrosis factor"], True) == {
        "tumour necrosis factor": ["Tumour necrosis factor", "TNF", "TNF"]
    }
    assert mentions(text, ["TNF", "tumour"], True) == {"TNF": ["TNF", "TNF"], "tumour": ["Tumour", "tumours", "tumour"]}
    assert mentions(text, [{"text": "cachectin", "synonyms": ["TNF"]}]) == {"cachectin": ["TNF", "TNF"]}


NAME = st.text(st.sampled_from(list("ab'\"\\ :,[]()α\n")), min_size=1, max_size=12).filter(str.strip)


@given(st.lists(NAME | st.just("a :: b") | st.just("') :: ['x"), min_size=1, max_size=3, unique=True))
def test_names_with_quotes_backslashes_or_separators_are_parsed(names):
    row = ROW | {"entities_list": [f"@entity12 :: ('MESH:D2', 'Chemical') :: {names!r}"]}
    [candidate] = read_cloze(row).candidates
    assert (list(candidate.names), candidate.type) == (names, "Chemical")


def test_names_are_never_evaluated(tmp_path):
    made = tmp_path / "made"
    with pytest.raises(ValueError, match="not a list of quoted strings"):
        read_cloze(ROW | {"entities_list": [f"@entity12 :: ('1', 'Gene') :: [open({str(made)!r}, 'w').name]"]})
    assert not made.exists()


@given(
    st.lists(st.sampled_from(["IL-1", "IL-10", "il", "1", "cancer", "breast cancer", "İ", "😀"]), min_size=1),
    st.sampled_from([" ", "  ", "\u00a0", ", "]),
)
def test_mentions_never_overlap_and_spell_their_candidate(words, gap):
    context = gap.join(words)
    question = read_cloze({"context": context, "question": "XXXX", "candidates": words})
    spans = sorted((span, one.label) for one in question.candidates for span in one.spans)
    assert [context[start:end] for (start, end), _ in spans] == [label for _, label in spans] == words
