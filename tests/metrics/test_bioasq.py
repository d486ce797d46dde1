import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biomedqa.data.bioasq import BioASQQuestion, read_bioasq
from biomedqa.metrics.bioasq import list_score, reciprocal_rank, score_bioasq, score_yesno, yesno_label
from biomedqa.metrics.rouge import rouge2, rouge_su4, rouge_tokens

quick = settings(derandomize=True, max_examples=60, deadline=None)


def gold(id_, kind, exact=None, ideal=(), source="batch"):
    return BioASQQuestion(id_, kind, "A question?", exact_answer=exact, ideal_answers=ideal, source=source)


@pytest.mark.skipif("BIOMEDQA_DATA" not in os.environ, reason="BIOMEDQA_DATA is not set")
def test_figures_equal_the_official_scorers():
    folder = Path(os.environ["BIOMEDQA_DATA"]) / "bioasq"
    cases = json.loads((folder / "scorer_cases" / "expected.json").read_text())
    assert len(cases) == 5
    for batch, expected in cases.items():
        submission = json.loads((folder / "scorer_cases" / f"{batch}_submission.json").read_text())
        scores = score_bioasq(read_bioasq(folder / "golden" / f"{batch}_golden.json"), submission).mean
        assert set(scores) == {*expected, "rouge2_f1", "rouge_su4_f1"}
        assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-9)


def test_rouge_equals_the_perl_script():
    answer = "IL-6 is blocked by tocilizumab."
    first, second = "Tocilizumab blocks the IL-6 receptor (p<0.05) in arthritis.", "Yes, IL-6 is blocked."
    assert rouge2(answer, first) == pytest.approx((0.2, 0.16667, 0.18182), abs=1e-5)
    assert rouge_su4(answer, [first]) == pytest.approx((0.15, 0.11538, 0.13043), abs=1e-5)
    assert rouge2(answer, [first, second]) == pytest.approx((0.4, 0.4, 0.4))
    assert rouge_su4(answer, [first, second]) == pytest.approx((0.3, 0.3, 0.3))


def test_rouge_tokens_drop_non_ascii_and_stop_at_a_line_break():
    assert rouge_tokens("TNF-α and naïve T cells\nmore") == ["tnf", "and", "nave", "t", "cells"]


@quick
@given(st.text("ab c", max_size=30), st.text("ab c", max_size=30))
def test_swapping_answer_and_reference_swaps_precision_and_recall(one, other):
    for rouge in (rouge2, rouge_su4):
        forward, backward = rouge(one, other), rouge(other, one)
        assert (forward.precision, forward.f1) == (backward.recall, backward.f1)
        assert 0 <= forward.f1 <= 1
        assert rouge(one, one).f1 == (len(one.split()) > 1)


def test_only_letter_case_is_ignored_and_ranks_are_not_cut():
    assert reciprocal_rank(["vkorc1 ", "VKORC1.", *"abcd", "Vkorc1"], [["x"], ["y", "VKORC1"]]) == 1 / 7


@pytest.mark.parametrize(
    ("answers", "entries", "precision", "recall"),
    [
        (["a", "a2", "a", "b"], [["a", "a2"], ["b"], ["c"]], 0.5, 2 / 3),
        (["a", "b"], [["a", "b"], ["a"]], 0.5, 1),
        (["a"], [["a"], ["a"], ["b"]], 1, 0.5),
        ([], [["a"]], 0, 0),
    ],
)
def test_list_quirks(answers, entries, precision, recall):
    assert list_score(answers, entries)[:2] == pytest.approx((precision, recall))


@quick
@given(st.sets(st.sampled_from("abcdef"), min_size=1), st.sets(st.sampled_from("abcdef"), min_size=1))
def test_lists_without_repeats_score_as_sets(answers, entries):
    score = list_score(sorted(answers), [[entry.upper()] for entry in sorted(entries)])
    assert score.f1 == pytest.approx(2 * len(answers & entries) / (len(answers) + len(entries)))


def test_yes_and_no_are_read_by_containment():
    assert [yesno_label(text) for text in ("Yes.", "unknown", "no, not in eyes", "maybe")] == ["yes", "no", "yes", None]


def test_macro_f1_is_always_over_both_labels():
    assert score_yesno(["yes", "yes"], ["yes", "yes"])["yesno_macro_f1"] == 0.5
    assert score_yesno(["yes", "maybe", "no"], ["yes", "yes", "no"])["yesno_f1_no"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("answer", "mrr"),
    [
        ([["x", "7"], [], [7]], 0.5),
        ([[""], ["x"], ["7"]], 1 / 3),
        (["x", "7"], 0.5),
        ("7", 0),
        (None, 0),
    ],
)
def test_shapes_of_a_submitted_answer(answer, mrr):
    submission = [{"id": "q", "exact_answer": answer}, {"id": "q", "exact_answer": [["7"]]}, {"id": "extra"}]
    assert score_bioasq([gold("q", "factoid", [["7"]])], submission).mean["factoid_mrr"] == pytest.approx(mrr)


def test_a_missing_question_is_reported_and_wrong(caplog):
    questions = [gold("q1", "yesno", "yes"), gold("q2", "yesno", "no"), gold("unanswerable", "yesno")]
    scores = score_bioasq(questions, {"questions": [{"id": "q1", "exact_answer": "yes"}]})
    assert (scores.mean["yesno_accuracy"], scores.missing) == (0.5, ("q2",))
    assert "q2" in caplog.text


def test_the_mean_is_over_the_batches_that_hold_the_type():
    questions = [gold("a", "yesno", "no", source="1"), gold("b", "yesno", "no", source="2")]
    questions += [gold("c", "yesno", "no", source="2"), gold("d", "summary", ideal=("It binds iron.",), source="3")]
    submission = [{"id": id_, "exact_answer": "no" if id_ == "a" else "yes"} for id_ in "abc"]
    scores = score_bioasq(questions, [*submission, {"id": "d", "ideal_answer": "It binds iron"}])
    assert [batch.get("yesno_accuracy") for batch in scores.batches.values()] == [1, 0, None]
    assert "factoid_mrr" not in scores.mean
    assert (scores.mean["yesno_accuracy"], scores.mean["rouge2_f1"]) == (0.5, 1)


@pytest.mark.parametrize(
    ("submission", "message"),
    [
        ({"answers": []}, "must look like"),
        ([{"exact_answer": "yes"}], "Question 1 .* no id"),
        ([{"id": "q", "exact_answer": ["yes"]}], "exact_answer of q"),
        ([{"id": "q", "ideal_answer": {"text": "Yes."}}], "ideal_answer of q"),
    ],
)
def test_a_malformed_submission_is_named(submission, message):
    with pytest.raises(ValueError, match=message):
        score_bioasq([gold("q", "yesno", "yes", ("Yes, it is.",))], submission)


def test_a_test_set_is_refused_as_gold():
    with pytest.raises(ValueError, match="golden file"):
        score_bioasq([gold("q", "yesno")], [])


def test_evaluate_wrappers():
    from biomedqa.metrics.bioasq_metric import FactoidMetric, IdealAnswerMetric, ListMetric, YesNoMetric

    cases = [
        (FactoidMetric, [[], ["a", "b"]], [[["b"]], [["b"]]], "factoid_mrr", 0.25),
        (ListMetric, [["a", "b"]], [[["b", "c"]]], "list_precision", 0.5),
        (YesNoMetric, ["yes", "no"], ["no", "no"], "yesno_accuracy", 0.5),
        (IdealAnswerMetric, ["a b c"], [["a b d"]], "rouge2_f1", 0.5),
    ]
    for metric, predictions, references, name, expected in cases:
        assert metric(keep_in_memory=True).compute(predictions=predictions, references=references)[name] == expected
