import json

import pytest
from cloze_samples import read_lines, write_lines
from hypothesis import given
from hypothesis import strategies as st
from places import ROOT

from biomedqa.cli.main import main
from biomedqa.metrics.bioasq import score_yesno
from biomedqa.metrics.cloze import mcnemar
from biomedqa.metrics.comparison import paired_p
from biomedqa.metrics.squad import exact_match, token_f1


def figures(capsys, *words):
    assert main(["evaluate", *map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_squad_figures():
    assert exact_match("The BCR-ABL kinase.", ["x", "bcrabl kinase"]) == 1
    assert token_f1("ABL kinase domain", ["the kinase"]) == 0.5
    assert (exact_match("", []), token_f1("", []), token_f1("ABL", [])) == (1, 1, 0)


@given(st.text())
def test_an_answer_matches_itself(text):
    assert exact_match(text, [text]) == token_f1(text, [text]) == 1


def test_paired_test_agrees_with_mcnemar_on_right_and_wrong():
    first, second = [1] * 12 + [0] * 8, [0] * 10 + [1] * 5 + [0] * 5
    assert paired_p(first, second, [1] * 20) == pytest.approx(mcnemar(first, second), abs=0.01)
    assert paired_p(first, first, [1] * 20) == 1


def test_maybe_is_a_third_label():
    scores = score_yesno(["yes", "maybe", "yes", "no"], ["yes", "maybe", "maybe", "no"])
    assert scores["yesno_accuracy"] == 0.75 and scores["yesno_macro_f1"] == pytest.approx((2 / 3 + 1 + 2 / 3) / 3)


@pytest.mark.parametrize(
    ("task", "gold", "wrong", "figure"),
    [
        ("factoid-qa", {"answer": "rash"}, {"answer": "nausea"}, "squad_f1"),
        ("list-qa", {"answers": ["rash", "nausea"]}, {"answers": []}, "list_f1"),
        ("yesno-qa", {"answer": "maybe"}, {"answer": "no"}, "yesno_accuracy"),
        ("ideal-answer", {"answer": "It caused a rash."}, {"answer": "Nothing at all."}, "rouge2_f1"),
        ("extraction", {"harm": "rash"}, {"harm": None}, "cell_accuracy"),
    ],
)
def test_prediction_files_are_compared(tmp_path, capsys, task, gold, wrong, figure):
    item = {"context": "<b>It</b> caused rash and nausea."} | ({} if task == "extraction" else {"question": "<b>Why?"})
    rows = write_lines(tmp_path / "gold.jsonl", [item | gold] * 10)
    files = write_lines(tmp_path / "a.jsonl", [gold] * 10), write_lines(tmp_path / "b.jsonl", [gold] * 2 + [wrong] * 8)
    got = figures(capsys, rows, "--task", task, "--predictions", *files, "--report", tmp_path / "report.html")
    assert (got[figure], got[f"{figure}_2"]) == pytest.approx((1, 0.2))
    assert got[f"{figure}_low_2"] < 0.2 < got[f"{figure}_high_2"] and got[f"{figure}_p_1_2"] < 0.02
    page = (tmp_path / "report.html").read_text()
    assert "The 8 questions on which" in page and "image/png" in page and "<b>" not in page


def test_submissions_are_rivals_only_if_they_disagree_and_cover_the_same_questions(tmp_path, capsys):
    def save(name, answers):
        entries = [{"id": key, "type": "yesno", "body": "So?", "exact_answer": said} for key, said in answers.items()]
        (tmp_path / name).write_text(json.dumps({"questions": entries}))
        return str(tmp_path / name)

    gold = [save("g1.json", {"a": "yes"}), save("g2.json", {"b": "no", "c": "no"})]
    parts, rival = (
        [save("a.json", {"a": "yes"}), save("b.json", {"b": "yes", "c": "no"})],
        save("r.json", dict.fromkeys("abc", "no")),
    )
    joined = figures(capsys, *gold, "--predictions", *parts)
    assert joined["yesno_accuracy"] == 0.75 and "yesno_accuracy_2" not in joined
    assert figures(capsys, *gold, "--predictions", *parts, "--predictions", rival)["yesno_accuracy_2"] == 0.5
    assert main(["evaluate", *gold, "--predictions", *parts, rival]) == 1
    assert "their own --predictions" in capsys.readouterr().err


@pytest.mark.parametrize("task", ["factoid-qa", "list-qa", "yesno-qa", "ideal-answer", "evidence", "extraction"])
def test_what_predict_writes_scores_as_the_model_does(tmp_path, capsys, task):
    name = {"evidence": "factoid"}.get(task, task.partition("-")[0])
    rows = write_lines(tmp_path / "rows.jsonl", read_lines(ROOT / "examples" / "rows" / f"{name}.dev.jsonl")[:3])
    assert main(["predict", rows, "--task", task, "-o", str(output := tmp_path / "out.jsonl")]) == 0
    got = figures(capsys, rows, "--predictions", output, "--model", task)
    own = {key.removesuffix("_2"): value for key, value in got.items() if key.endswith("_2") and "_p_" not in key}
    assert own == {key: got[key] for key in own} and any(own.values())
