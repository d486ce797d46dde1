"""From a test set to a submission and its scores, on tiny models."""

import json
import zipfile

import pytest
import tiny
from transformers import AutoModelForQuestionAnswering, AutoModelForSequenceClassification

from biomedqa import ListReader, MentionReader, SentenceRanker, SpanReader, YesNoClassifier
from biomedqa.cli.main import main
from biomedqa.inference import bioasq, submission
from biomedqa.inference.bioasq import evaluate_bioasq, is_bioasq, predict_bioasq
from biomedqa.inference.bioasq_models import BioASQModels

TYPES = ("factoid", "list", "yesno", "summary")
PASSAGES = ["Warfarin blocks the\nreceptor in mice.", "Aspirin and heparin raised the risk of bleeding."]


@pytest.fixture(scope="module")
def models(bert, tmp_path_factory):
    root = tmp_path_factory.mktemp("bioasq models")
    for model_class in (SpanReader, ListReader, YesNoClassifier, SentenceRanker):
        # No list answer reaches the threshold.
        settings = {"reranker": {"bias": -20.0}} if model_class is ListReader else {}
        tiny.reader(model_class, bert, **settings).save_pretrained(root / model_class.__name__)
    return sorted(map(str, root.iterdir()))


def item(id_, kind="factoid", passages=PASSAGES, **fields):
    return {"id": id_, "type": kind, "body": "Which drug?", "snippets": [{"text": text} for text in passages]} | fields


def saved(path, items):
    path.write_text(json.dumps({"questions": items}))
    return path


def predicted(folder, items, models):
    failed = predict_bioasq(saved(folder / "in.json", items), folder / "out.json", models)
    return failed, json.loads((folder / "out.json").read_text())["questions"]


def test_every_type_is_answered_within_the_limits_even_from_unrelated_passages(tmp_path, models):
    passages = ["Zebrafish fins regrow\nafter a cut. " + "The fin cells grew and " * 80 + "stopped."]
    failed, entries = predicted(tmp_path, [item(kind, kind, passages) for kind in TYPES], models)
    factoid, listed, yesno, summary = entries
    assert (failed, [entry["id"] for entry in entries]) == (0, list(TYPES))
    assert (len(factoid["exact_answer"]), len(listed["exact_answer"])) == (5, 1)
    for (name,) in factoid["exact_answer"] + listed["exact_answer"]:
        assert name in " ".join(passages[0].split())
    assert yesno["exact_answer"] in ("yes", "no")
    assert "exact_answer" not in summary
    for entry in entries:
        assert 0 < len(entry["ideal_answer"].split()) <= 200
        assert "\n" not in entry["ideal_answer"] != submission.NO_EVIDENCE
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.json", "out.json"]


def test_the_official_limits():
    result = {"answers": [{"answer": "x" * 101}] + [{"answer": f"gene\u00a0 {number}"} for number in range(120)]}
    assert len(submission.exact_answer("factoid", result)) == 5
    assert submission.exact_answer("list", result) == [[f"gene {number}"] for number in range(100)]
    assert submission.ideal_answer({"answer": "word\n" * 300}) == " ".join(["word"] * 200)


def test_questions_without_snippets_get_reported_placeholders(tmp_path, models, caplog):
    failed, entries = predicted(tmp_path, [item(kind, kind, []) for kind in TYPES] + [item("last")], models)
    assert failed == 0
    assert [entry.get("exact_answer") for entry in entries[:4]] == [[], [], "yes", None]
    assert {entry["ideal_answer"] for entry in entries[:4]} == {"No evidence was given."}
    assert entries[4]["exact_answer"]
    assert caplog.text.count("has no snippets. It gets a placeholder.") == 4


def test_bad_questions_fail_alone_and_the_command_says_so(tmp_path, models, capsys):
    bad = [item("blank", "yesno", body=" "), item("long", body="what " * 300), "nonsense", item("kind", "essay")]
    path = saved(tmp_path / "in.json", [*bad, item("good", exact_answer={"not": "read"})])
    flags = [word for model in models for word in ("--model", model)]
    assert main(["predict", str(path), "-o", str(tmp_path / "out.json"), *flags]) == 1
    entries = {entry["id"]: entry for entry in json.loads((tmp_path / "out.json").read_text())["questions"]}
    assert list(entries) == ["blank", "long", "kind", "good"]
    assert (entries["blank"]["exact_answer"], entries["long"]["exact_answer"]) == ("yes", [])
    assert len(entries["good"]["exact_answer"]) == 5
    notes = capsys.readouterr().err
    assert all(part in notes for part in ("question 1 (id blank)", "Question long: 'question' has", "4 failed"))


def test_similar_ids_are_kept_as_they_are(tmp_path, models):
    assert [entry["id"] for entry in predicted(tmp_path, [item("q1"), item("q1_001")], models)[1]] == ["q1", "q1_001"]
    qas = [{"id": id_, "question": "Which drug?"} for id_ in ("q1", "q1_001")]
    squad = tmp_path / "squad.json"
    squad.write_text(json.dumps({"version": "1.1", "data": [{"paragraphs": [{"context": PASSAGES[1], "qas": qas}]}]}))
    assert is_bioasq(squad)
    assert predict_bioasq(squad, tmp_path / "out.json", models) == 0
    entries = json.loads((tmp_path / "out.json").read_text())["questions"]
    assert [(entry["id"], len(entry["exact_answer"])) for entry in entries] == [("q1", 5), ("q1_001", 5)]


def test_a_killed_run_leaves_no_output_and_resumes(tmp_path, models, monkeypatch):
    items = [item(f"q{number}", "summary", [f"The dose was {number}."]) for number in range(5)]
    _, expected = predicted(tmp_path, items, models)
    (tmp_path / "out.json").unlink()
    answered, write = [], submission.ideal_answer

    def dying(result):
        answered.append(result)
        if len(answered) == 3:
            raise KeyboardInterrupt
        return write(result)

    monkeypatch.setattr(bioasq, "_CHUNK", 2)
    monkeypatch.setattr(submission, "ideal_answer", dying)
    with pytest.raises(KeyboardInterrupt):
        predicted(tmp_path, items, models)
    assert not (tmp_path / "out.json").exists()
    assert predicted(tmp_path, items, models) == (0, expected)
    assert len(answered) == 3 + 3


def test_the_input_is_never_overwritten(tmp_path, models):
    path = saved(tmp_path / "in.json", [item("a")])
    for given in (path, tmp_path):
        with pytest.raises(ValueError, match="also an input"):
            predict_bioasq(given, path, models)
    assert json.loads(path.read_text())["questions"] == [item("a")]


def test_each_model_replaces_the_starter_of_its_task(tmp_path, models, bert):
    squad = tiny.save_encoder("bert", tmp_path / "squad", AutoModelForQuestionAnswering)
    names = BioASQModels([squad, models[0]]).names
    assert names == {"factoid-qa": squad, "list-qa": models[0], "yesno-qa": "yesno-qa", "ideal-answer": "ideal-answer"}
    tiny.reader(MentionReader, bert).save_pretrained(tmp_path / "cloze")
    sentiment = tiny.save_encoder("bert", tmp_path / "sentiment", AutoModelForSequenceClassification)
    for given, message in [
        ([squad, *models], "both factoid-qa"),
        ([tmp_path / "cloze"], "is a cloze-qa model"),
        ([bert], "biomedqa train"),
        ([sentiment], "biomedqa train"),
    ]:
        with pytest.raises(ValueError, match=message):
            BioASQModels(given)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('\ufeff {\r\n "questions" : [', True),
        ('{"system": "a \\"b\\"", "run": 2, "questions": []}', True),
        ('{"context": "a", "question": "b XXXX", "candidates": ["questions"]}\n', False),
        ('{"abstracts": [], "titles": []}', False),
        ("context,question\n", False),
    ],
)
def test_telling_bioasq_from_cloze(tmp_path, text, expected):
    (tmp_path / "file.json").write_text(text, encoding="utf-8")
    assert is_bioasq(tmp_path / "file.json") is is_bioasq(tmp_path) is expected


def test_scoring_submissions_by_batch(tmp_path, capsys):
    with zipfile.ZipFile(tmp_path / "gold.zip", "w") as archive:
        for name, ids in {"one.json": "a", "two.json": "bc"}.items():
            archive.writestr(name, json.dumps({"questions": [item(id_, exact_answer=["Aspirin"]) for id_ in ids]}))
    first = saved(tmp_path / "1.json", [{"id": "a", "exact_answer": [["aspirin"]]}])
    second = saved(tmp_path / "2.json", [{"id": "b", "exact_answer": [["heparin"], ["aspirin"]]}])
    scores = evaluate_bioasq([tmp_path / "gold.zip"], [first, second])
    assert (scores["mean"]["factoid_mrr"], scores["missing"]) == ((1 + 0.25) / 2, ["c"])
    assert main(["evaluate", str(tmp_path / "gold.zip"), "--predictions", str(first), str(second)]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:4]]
    assert [(row[0], row[5]) for row in rows] == [("one.json", "100.0"), ("two.json", "25.0"), ("Mean", "62.5")]


def test_scoring_models_equals_scoring_their_submission(tmp_path, models):
    _, (entry,) = predicted(tmp_path, [item("a")], models)
    gold = saved(tmp_path / "gold.json", [item("a", exact_answer=[entry["exact_answer"][1]], ideal_answer=PASSAGES[1])])
    scores = evaluate_bioasq([gold], None, models)
    assert scores == evaluate_bioasq([gold], [tmp_path / "out.json"])
    assert scores["mean"]["factoid_mrr"] == 0.5
    with pytest.raises(ValueError, match="golden file"):
        evaluate_bioasq([tmp_path / "in.json"], None, models)


def test_a_type_that_the_gold_file_lacks_has_no_score(tmp_path, capsys):
    gold = str(saved(tmp_path / "gold.json", [item("a", exact_answer=["Aspirin"])]))
    words = ["evaluate", gold, "--predictions", str(saved(tmp_path / "1.json", [{"id": "a", "exact_answer": [["x"]]}]))]
    assert main(words) == main([*words, "--json"]) == 0
    _, row, *_, printed = capsys.readouterr().out.splitlines()
    assert row.split()[1:] == ["-", "-", "0.0", "0.0", "0.0", "-", "-", "-", "-", "-"]
    assert all(name.startswith(("factoid", "squad")) for name in json.loads(printed))


def test_submissions_join_in_any_order_unless_they_conflict(tmp_path):
    gold = saved(tmp_path / "gold.json", [item("a", exact_answer=["Aspirin"], ideal_answer="It is aspirin.")])
    right = saved(tmp_path / "right.json", [{"id": "a", "exact_answer": [["aspirin"]]}])
    wrong = saved(tmp_path / "wrong.json", [{"id": "a", "exact_answer": [["heparin"]]}])
    ideal = saved(tmp_path / "ideal.json", [{"id": "a", "ideal_answer": "It is aspirin."}])
    again = saved(tmp_path / "again.json", [{"id": "a", "exact_answer": [["aspirin"]]}])
    for order in (1, -1):
        means = evaluate_bioasq(gold, [right, again, ideal][::order])["mean"]
        assert means["factoid_mrr"] == means["rouge2_f1"] == 1
        with pytest.raises(ValueError, match="json and .*json give question a a different exact_answer"):
            evaluate_bioasq(gold, [right, wrong][::order])


def test_a_file_with_no_snippets_at_all_is_an_error(tmp_path, models):
    bare = saved(tmp_path / "bare.json", [item("a", passages=[], exact_answer=["Aspirin"])])
    for given in (bare, [saved(tmp_path / "full.json", [item("b")]), bare]):
        with pytest.raises(ValueError, match="bare.json has no snippets"):
            predict_bioasq(given, tmp_path / "out.json", models)
    assert not (tmp_path / "out.json").exists()
    with pytest.raises(ValueError, match="bare.json has no snippets"):
        evaluate_bioasq(bare, None, models)
