"""`biomedqa predict` and `biomedqa evaluate` on cloze rows."""

import gzip
import json

import pytest
import tiny
from cloze_samples import ROW, drug_questions, read_lines, write_lines
from disks import disk_with_room_for
from lxml import html

from biomedqa import MentionReader, SciBertMaxReader
from biomedqa.cli.main import main
from biomedqa.pipelines.pipeline_cloze import ClozePipeline

ROWS = drug_questions(200)


@pytest.fixture(scope="module")
def models(bert, tmp_path_factory):
    root = tmp_path_factory.mktemp("cloze")
    for model in (MentionReader, SciBertMaxReader):
        tiny.reader(model, bert).save_pretrained(root / model.__name__)
    return [str(path) for path in sorted(root.iterdir())]


@pytest.fixture
def gold(tmp_path):
    return write_lines(tmp_path / "gold.jsonl", ROWS)


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch that is answered. The run is interrupted once they add up to `batches.limit`."""

    class Sizes(list):
        limit = None

    sizes, forward = Sizes(), ClozePipeline._forward

    def counted(self, encoded):
        if sum(sizes) == sizes.limit:
            raise KeyboardInterrupt
        sizes.append(len(encoded))
        return forward(self, encoded)

    monkeypatch.setattr(ClozePipeline, "_forward", counted)
    return sizes


def predict(gold, model, output):
    return main(["predict", gold, "--model", model, "-o", str(output)])


def figures(capsys, *words):
    capsys.readouterr()
    assert main(["evaluate", *words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_bad_rows_get_error_rows_and_the_rest_finish(models, tmp_path):
    lines = [json.dumps(row) for row in ROWS]
    lines[70], lines[130] = json.dumps(ROWS[70] | {"question": "no blank"}), "{broken"
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    assert predict(str(tmp_path / "in.jsonl"), models[0], tmp_path / "out.jsonl") == 1
    records = read_lines(tmp_path / "out.jsonl")
    assert [record["index"] for record in records] == list(range(200))
    assert [record["index"] for record in records if "answer" not in record] == [70, 130]
    assert records[70]["id"] == "q70" and "exactly one blank" in records[70]["error"]
    assert "line 131" in records[130]["error"]


def test_without_an_output_file_only_answers_go_to_standard_output(models, tmp_path, capsys):
    assert main(["predict", write_lines(tmp_path / "in.jsonl", [ROW]), "--model", models[0]]) == 0
    assert json.loads(capsys.readouterr().out)["answer"].startswith("@entity")


def test_a_stopped_run_resumes_and_another_model_does_not(models, gold, tmp_path, batches, capsys):
    assert predict(gold, models[0], tmp_path / "whole.jsonl") == 0
    output = tmp_path / "out.jsonl"
    batches[:], batches.limit = [], 128
    assert predict(gold, models[0], output) == 130
    assert not output.exists()
    batches[:], batches.limit = [], 64
    assert predict(gold, models[1], output) == 130
    assert "different input, model or settings" in capsys.readouterr().err
    batches[:], batches.limit = [], None
    assert predict(gold, models[0], output) == 0
    assert sum(batches) == 72
    assert output.read_bytes() == (tmp_path / "whole.jsonl").read_bytes()
    assert not list(tmp_path.glob("*.partial"))


def test_a_full_disk_loses_nothing_finished(models, gold, tmp_path, batches, capsys):
    output = tmp_path / "out.jsonl"
    with disk_with_room_for(30_000):
        assert predict(gold, models[0], output) == 1
    assert "cannot be written" in capsys.readouterr().err and not output.exists()
    batches.clear()
    assert predict(gold, models[0], output) == 0
    assert sum(batches) < 150
    assert [record["id"] for record in read_lines(output)] == [row["id"] for row in ROWS]


def test_a_cut_file_gives_no_output_and_no_score(models, gold, tmp_path, capsys):
    content = gzip.compress((tmp_path / "gold.jsonl").read_bytes())
    cut = tmp_path / "cut.jsonl.gz"
    cut.write_bytes(content[: len(content) // 2])
    assert predict(str(cut), models[0], tmp_path / "out.jsonl") == 1
    assert main(["evaluate", str(cut), "--model", models[0]]) == 1
    printed = capsys.readouterr()
    assert printed.out == "" and printed.err.count("cut.jsonl.gz") == 2 and not (tmp_path / "out.jsonl").exists()


def test_predict_never_overwrites_its_input(models, gold, tmp_path):
    assert predict(gold, models[0], gold) == 1
    assert read_lines(tmp_path / "gold.jsonl") == ROWS


def test_a_model_and_its_saved_predictions_score_the_same(models, gold, tmp_path, capsys):
    predict(gold, models[0], tmp_path / "out.jsonl")
    direct = figures(capsys, gold, "--model", models[0])
    assert direct == figures(capsys, gold, "--predictions", str(tmp_path / "out.jsonl"))
    right = [
        record["answer"] == row["answer"] for record, row in zip(read_lines(tmp_path / "out.jsonl"), ROWS, strict=True)
    ]
    assert direct["accuracy_low"] < direct["accuracy"] == sum(right) / 200 < direct["accuracy_high"]
    assert direct["baseline_random"] == pytest.approx(1 / 3)


def test_several_models_are_compared_as_in_tables_2_and_3(gold, tmp_path, capsys):
    paths = [
        write_lines(
            tmp_path / f"{n}.jsonl", [{"answer": row["answer"] if i in right else "none"} for i, row in enumerate(ROWS)]
        )
        for n, right in enumerate([range(100), range(90, 120), range(10, 130)])
    ]
    found = figures(capsys, gold, "--predictions", *paths)
    expected = {
        "accuracy": 0.5,
        "accuracy_2": 0.15,
        "accuracy_3": 0.6,
        "union_accuracy": 0.6,
        "accuracy_within_union_3": 110 / 120,
    }
    expected |= {"both_1_2": 0.05, "first_only_1_2": 0.45, "second_only_1_2": 0.1, "neither_1_2": 0.4}
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert found["mcnemar_p_1_2"] < 1e-9
    assert main(["evaluate", gold, "--predictions", *paths]) == 0
    assert "Union of 1 and 2" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("rows", "message"), [(ROWS[:-1], "fewer rows"), (ROWS * 2, "more rows"), (ROWS[::-1], "its id is 'q199'")]
)
def test_predictions_for_other_questions_are_refused(gold, tmp_path, capsys, rows, message):
    assert main(["evaluate", gold, "--predictions", write_lines(tmp_path / "out.jsonl", rows)]) == 1
    assert message in capsys.readouterr().err


def test_a_question_that_cannot_be_answered_counts_as_wrong(tmp_path, capsys):
    gold = write_lines(tmp_path / "gold.jsonl", [ROWS[0], ROWS[1] | {"question": "no blank"}])
    assert figures(capsys, gold, "--predictions", gold)["accuracy"] == 0.5


def test_the_report_is_standalone_and_text_stays_text(models, tmp_path):
    rows = [row | {"context": "<script>x</script> " + row["context"]} for row in ROWS[:30]] + [ROW]
    report = tmp_path / "report.html"
    assert (
        main(["evaluate", write_lines(tmp_path / "gold.jsonl", rows), "--model", models[0], "--report", str(report)])
        == 0
    )
    page = html.parse(str(report))
    assert not page.xpath("//script") and "<script>x</script>" in page.xpath("string(//article)")
    assert [source[:15] for source in page.xpath("//@src")] == ["data:image/png;"] * 3
    assert "Chemical" in page.xpath("//td/text()") and "Under 150 words" in page.xpath("//td/text()")
    said, right, *marked = page.xpath("//article[1]//mark/text()")
    assert sorted(marked) == sorted([said, right])


@pytest.mark.parametrize("fault", [{"score": float("nan")}, {"score": "inf"}, {"ranking": [{"score": -float("inf")}]}])
def test_predictions_with_scores_that_are_not_finite_are_refused(tmp_path, capsys, fault):
    answers = write_lines(tmp_path / "answers.jsonl", [{"answer": ROWS[0]["answer"], "score": 0.5} | fault])
    assert main(["evaluate", write_lines(tmp_path / "gold.jsonl", ROWS[:1]), "--predictions", answers]) == 1
    assert "NaN or infinite" in capsys.readouterr().err
