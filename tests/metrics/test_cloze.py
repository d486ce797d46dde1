import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biomedqa.metrics.calibration import calibration_error, fit_temperature
from biomedqa.metrics.cloze import accuracy, accuracy_interval, agreement, mcnemar, union
from biomedqa.metrics.cloze_baselines import baseline_credit
from biomedqa.metrics.cloze_metric import ClozeComparison, ClozeMetric
from biomedqa.modeling.cloze_questions import read_cloze


def test_mcnemar_is_the_exact_binomial_test():
    # One question against nine: 2 * (1 + 10) / 2**10.
    assert mcnemar([True] + [False] * 9 + [True] * 5, [False] + [True] * 14) == pytest.approx(22 / 1024)
    assert mcnemar([True, False], [True, False]) == 1


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_comparisons_add_up(pairs):
    first, second = zip(*pairs, strict=True)
    counts = agreement(first, second)
    assert sum(counts.values()) == len(pairs)
    assert sum(union(first, second)) == len(pairs) - counts["neither"]
    assert mcnemar(first, second) == pytest.approx(mcnemar(second, first))


def test_the_interval_resamples_abstracts_not_questions():
    correct = [number // 10 % 2 == 0 for number in range(400)]
    low, high = accuracy_interval(correct, range(400))
    assert (low, accuracy(correct), high) == pytest.approx((0.451, 0.5, 0.549), abs=0.005)
    assert accuracy_interval(correct, [number // 10 for number in range(400)]) == pytest.approx((0.35, 0.65), abs=0.03)


def test_calibration_error():
    assert calibration_error([0.75] * 4 + [1.0], [True, True, True, False, False]) == pytest.approx(0.2)


def test_temperature_undoes_overconfidence():
    generator = np.random.default_rng(0)
    true = [generator.dirichlet(np.ones(size)) for size in generator.integers(2, 6, 2000)]
    gold = [generator.choice(len(row), p=row) for row in true]
    assert fit_temperature([row**2 / (row**2).sum() for row in true], gold) == pytest.approx(2, rel=0.1)


def test_baselines_split_ties():
    question = read_cloze({"context": "d a a a b b c c d d d e", "question": "XXXX b", "candidates": list("abcde")})
    assert baseline_credit(question, question.index_of("c")) == {
        "random": 0.2,
        "first": 0,
        "last": 0,
        "most_frequent": 0,
        "second_most_frequent": 0,
        "frequent_not_in_question": 0,
        "after_top_not_in_question": 0,
    }
    question = read_cloze({"context": "a a a b b c c e", "question": "XXXX b", "candidates": list("abce")})
    credit = baseline_credit(question, question.index_of("c"))
    assert (
        credit["second_most_frequent"],
        credit["frequent_not_in_question"],
        credit["after_top_not_in_question"],
    ) == (0.5, 0, 1)


def test_metrics_work_as_evaluate_modules():
    figures = ClozeMetric(keep_in_memory=True).compute(
        predictions=list("aab"), references=list("aaa"), scores=[1, 1, 1]
    )
    assert (figures["accuracy"], figures["calibration_error"]) == pytest.approx((2 / 3, 1 / 3))
    compared = ClozeComparison(keep_in_memory=True).compute(
        predictions1=list("abb"), predictions2=list("bab"), references=list("aaa")
    )
    assert compared == pytest.approx({"union_accuracy": 2 / 3, "mcnemar_p": 1})
