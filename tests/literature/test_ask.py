"""Asking, with scripted readers where a test needs exact answers, and tiny real models for everything else."""

import csv
import json
import os
import re
import signal
from dataclasses import replace
from pathlib import Path

import pytest
import tiny
import torch
from disks import disk_with_room_for
from places import ROOT
from transformers import AutoModelForSequenceClassification

from biomedqa import ListReader, MentionReader, SentenceRanker, SpanReader, YesNoClassifier
from biomedqa.cli.main import main
from biomedqa.data.documents import Document, Mention
from biomedqa.literature import Literature, Run
from biomedqa.literature.cross_encoder import CrossEncoder
from biomedqa.literature.questions import make_question

EXAMPLES = ROOT / "examples"
EXPORT = str(EXAMPLES / "export.nbib")
QUESTION = "Which drug inhibits JAK2?"
PAPERS = [
    Document("1", "İ 😀 first", "We  studied mice. The drug\u00a0ruxolitinib inhibits JAK2."),
    Document("2", "Second.", "The drug fedratinib inhibits JAK2. The drug ruxolitinib inhibits JAK2 too."),
    Document("3", "Third.", "The drug curcumib inhibits JAK2. The drug curcumib inhibits JAK2 well.", retracted=True),
    Document("4", "Zebrafish fins.", "A cut fin regrows from a blastema."),
    Document("5", "Only a title.", ""),
]


def relevant(question, sentences):
    return [8.0] * len(sentences)


def drug_reader(items, **options):
    """Answers with every word that ends in "ib"."""
    outputs = []
    for item in items:
        found = {}
        for at, text in enumerate(item["context"]):
            for word in re.finditer(r"\w+ib\b", text):
                found.setdefault(word[0], []).append(
                    {"passage": at, "start": word.start(), "end": word.end(), "score": 0.9}
                )
        answers = [
            {"answer": name, "score": 1 - 0.5 ** len(quotes), "evidence": quotes} for name, quotes in found.items()
        ]
        outputs.append({"answers": answers})
    return outputs


def negation_reader(items):
    outputs = []
    for item in items:
        votes = ["no" if " not " in text else "yes" for text in item["context"]]
        evidence = [
            {"passage": at, "start": 0, "end": len(text), "score": 0.9, "answer": votes[at]}
            for at, text in enumerate(item["context"])
        ]
        outputs.append({"answer": max(sorted(votes), key=votes.count), "score": 0.7, "evidence": evidence})
    return outputs


def first_sentence_reader(items):
    return [{"evidence": [{"passage": 0, "start": 0, "end": len(item["context"][0]), "score": 0.9}]} for item in items]


SCRIPTED = {
    "relevance": relevant,
    "factoid": drug_reader,
    "list": drug_reader,
    "yesno": negation_reader,
    "summary": first_sentence_reader,
}


@pytest.fixture(scope="module")
def models(bert, tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    classes = {
        "factoid": SpanReader,
        "list": ListReader,
        "yesno": YesNoClassifier,
        "summary": SentenceRanker,
        "cloze": MentionReader,
    }
    never_silent = {"list": {"threshold": 0.0}, "yesno": {"pooling": "mean"}}
    for role, model_class in classes.items():
        tiny.reader(model_class, bert, **never_silent.get(role, {})).save_pretrained(root / role)
    tiny.save_encoder("bert", root / "relevance", AutoModelForSequenceClassification, num_labels=1)
    return {role: str(root / role) for role in (*classes, "relevance")}


def by_paper(result):
    return [(answer.answer, sorted(paper.id for paper in answer.papers)) for answer in result.answers]


def assert_exact(result, papers):
    texts = {paper.id: paper.text for paper in papers}
    for answer in result.answers:
        assert answer.evidence and 0 <= answer.score <= 1
        for quote in answer.evidence:
            text = texts[quote.paper.id]
            assert text[quote.sentence_start :].startswith(quote.sentence)
            assert text[quote.start : quote.end] == quote.parts[1] != ""
        if result.type in ("factoid", "list"):
            assert answer.answer in [quote.parts[1] for quote in answer.evidence]


def test_answers_are_pooled_over_papers_and_a_retracted_one_comes_last():
    result = Literature(PAPERS, SCRIPTED).ask(QUESTION)
    assert by_paper(result) == [("ruxolitinib", ["1", "2"]), ("fedratinib", ["2"]), ("curcumib", ["3"])]
    assert (result.type, result.type_inferred, result.answer) == ("factoid", True, "ruxolitinib")
    assert result.coverage.startswith("Read 5 passages from 3 of 5 papers")
    assert_exact(result, PAPERS)


def test_an_inferred_summary_comes_with_short_answers():
    literature, question = Literature(PAPERS, SCRIPTED), "Describe how JAK2 is inhibited."
    result = literature.ask(question)
    assert result.type == "summary" and result.answer.startswith("The drug")
    assert result.short_answers == literature.ask(question, "factoid").answers != []
    assert literature.ask(question, "summary") == replace(result, type_inferred=False, short_answers=[])
    assert not literature.ask("Describe how TYK2 is inhibited.").short_answers


def test_the_factoid_reader_is_told_how_likely_each_sentence_is_to_answer():
    items = []
    models = {
        "relevance": lambda question, sentences: [9.0 if "fedratinib" in text else 3.0 for text in sentences],
        "factoid": lambda given, **options: items.extend(given) or drug_reader(given),
    }
    Literature(PAPERS[1:2], models).ask(QUESTION)
    ((first, second), (best, other)) = items[0]["context"], items[0]["weights"]
    assert "fedratinib" in first and "ruxolitinib" in second and best == 1 > other > 0


@pytest.mark.parametrize(
    "question",
    ["List 3 drugs that inhibit JAK2.", "Which drugs regulate F-actin?", "Which drugs treat myelofibrosis (MFB)?"],
)
def test_per_paper_needs_no_word_that_the_question_only_seems_to_have(question):
    paper = Document(
        "1", "A trial.", "The drug imatinib inhibits JAK2, treats myelofibrosis and regulates the F-actin."
    )
    assert next(Literature([paper], SCRIPTED).ask_each(question, "list")).answer == "imatinib"


def test_an_abbreviation_that_one_paper_defines_finds_the_others():
    papers = [
        Document("1", "Glioblastoma (GBM) is a tumour.", ""),
        Document("2", "A trial.", "The drug zorvatinib treats GBM."),
        Document("3", "The glomerular basement membrane (GBM).", "The drug imatinib treats GBM disease."),
    ]
    question = "Which drug treats glioblastoma?"
    assert by_paper(Literature(papers, SCRIPTED).ask(question)) == [("zorvatinib", ["2"])]
    assert not Literature(papers[1:], SCRIPTED).ask(question).found


def test_passages_and_exclude_limit_what_is_read():
    literature = Literature(PAPERS, SCRIPTED)
    assert literature.ask(QUESTION, passages=2).passages_read == 2
    assert by_paper(literature.ask(QUESTION, exclude=["2", "3"])) == [("ruxolitinib", ["1"])]


def test_yes_no_shows_both_sides_and_retracted_papers_do_not_vote():
    says = ["does not prevent", "does not prevent", "prevents", "prevents", "prevents"]
    papers = [
        Document(str(at), "A trial.", f"Aspirin {verb} stroke.", retracted=at > 2) for at, verb in enumerate(says)
    ]
    result = Literature(papers, SCRIPTED).ask("Does aspirin prevent stroke?", threshold=0)
    assert by_paper(result) == [("no", ["0", "1"]), ("yes", ["2", "3", "4"])]


def test_a_question_with_no_matching_word_is_not_found_without_loading_a_model():
    result = Literature(PAPERS, {"relevance": "missing", "factoid": "missing"}).ask(
        "What is warfarin's target?", "factoid"
    )
    assert (result.found, result.answer) == (False, None) and '"warfarin"' in result.reason


def test_a_doubtful_answer_is_not_found_unless_the_threshold_is_lowered():
    literature = Literature(PAPERS, SCRIPTED | {"relevance": lambda question, sentences: [-9.0] * len(sentences)})
    assert "is needed" in literature.ask("Which drug inhibits mice?").reason
    assert literature.ask("Which drug inhibits mice?", threshold=0).found


@pytest.mark.parametrize("asked, said", [("IL-8", "IL-6"), ("warfarin", "aspirin"), ("zorvatinib", "imatinib")])
def test_a_paper_on_one_thing_does_not_answer_for_another(asked, said):
    papers = [Document("1", "A trial.", f"{said} raises the risk of bleeding after cardiac surgery.")]
    literature = Literature([*papers, Document("2", f"On {asked}.", "")], SCRIPTED)
    question = "Does {} raise the risk of bleeding after cardiac surgery?".format
    assert literature.ask(question(said)).answer == literature.ask(question(f"{asked} or {said}")).answer == "yes"
    assert (
        not literature.ask(question(asked), exclude=["2"]).found
        and not next(literature.ask_each(question(asked))).found
    )


def test_per_paper_reads_papers_that_share_no_word_with_a_general_question():
    (result,) = Literature([Document("1", "A trial.", "We gave imatinib. It helped.")], SCRIPTED).ask_each(
        "Which drug was used?"
    )
    assert (result.answer, result.answers[0].evidence[0].sentence) == ("imatinib", "We gave imatinib.")


def test_per_paper_drops_a_span_that_the_reader_doubts():
    def doubtful(items, **options):
        evidence = [{"passage": 0, "start": 0, "end": 5, "score": 0.2}]
        return [{"answers": [{"answer": "Third", "score": 0.2, "evidence": evidence}]} for _ in items]

    literature = Literature(PAPERS[2:3], {"factoid": doubtful})
    assert [next(literature.ask_each(QUESTION, threshold=least)).answer for least in (None, 0)] == [None, "Third"]


def test_the_default_models_on_the_examples():
    literature = Literature(EXPORT)
    result = literature.ask("What is the most common mutation in polycythaemia vera?")
    assert (result.answer, result.answers[0].papers[0].pmid) == ("JAK2 V617F", "99000004")
    events = [one.answer for one in literature.ask_each("What was the most common adverse event?") if one.found]
    assert events == ["anaemia", "Diarrhoea", "Nausea", "Dyspepsia", "thrombocytopenia"]
    assert not literature.ask("What is the half-life of ruxolitinib?").found
    fins = Literature(
        [Document("1", "Fin regrowth.", "Retinoic acid targets the blastema of the zebrafish fin.")], literature.models
    )
    assert fins.ask("What is the target of warfarin?").reason == 'No paper mentions "warfarin".'


def test_per_paper_gives_one_row_for_every_paper(tmp_path):
    Run(Literature(PAPERS, SCRIPTED), [make_question(QUESTION, "list")], per_paper=True).write([tmp_path / "out.csv"])
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["pmid"], sorted(row["answer"].split("; "))) for row in rows] == [
        ("1", ["ruxolitinib"]),
        ("2", ["fedratinib", "ruxolitinib"]),
        ("3", ["curcumib"]),
        ("4", ["not found"]),
        ("5", ["not found"]),
    ]
    assert rows[4]["note"] == "The record has no abstract." and rows[2]["retracted"] == "RETRACTED"
    assert PAPERS[0].text[int(rows[0]["start"]) : int(rows[0]["end"])] == "ruxolitinib"


@pytest.mark.parametrize("kind", ["factoid", "list", "yesno", "summary", "cloze"])
def test_real_pipelines_give_exact_quotations(models, kind):
    literature = Literature(PAPERS, models)
    asked = (
        ("XXXX inhibits JAK2.", kind, ["ruxolitinib", "fedratinib", "absent"]) if kind == "cloze" else (QUESTION, kind)
    )
    results = [literature.ask(*asked, threshold=0), *literature.ask_each(*asked, threshold=0)]
    assert results[0].found and [result.paper.id for result in results[1:]] == ["1", "2", "3", "4", "5"]
    for result in results:
        assert_exact(result, PAPERS)


def test_cloze_takes_the_annotated_entities_but_not_those_in_the_question(models):
    mentions = (Mention(3, 10, "Aspirin", "Chemical", "MESH:1"), Mention(20, 26, "stroke", "Disease", "MESH:2"))
    result = Literature([Document("1", "A.", "Aspirin prevents stroke.", mentions)], models).ask(
        "XXXX prevents stroke.", threshold=0
    )
    assert by_paper(result) == [("Aspirin", ["1"])]
    with pytest.raises(ValueError, match="needs candidates"):
        Literature(PAPERS, models).ask("XXXX inhibits JAK2.")


def test_cloze_finds_a_candidate_in_the_sentence_before(models):
    literature = Literature([Document("1", "A.", "We gave aspirin. It prevents stroke.")], models)
    result = literature.ask("XXXX prevents stroke.", candidates=["aspirin", "heparin"], threshold=0)
    assert (result.answer, result.answers[0].evidence[0].sentence) == ("aspirin", "We gave aspirin.")


def test_per_paper_skips_a_paper_without_the_questions_subject():
    papers = [
        Document(str(at), "A.", f"Imatinib treats {kind} fibrosis.") for at, kind in enumerate(("marrow", "cystic"))
    ]
    assert [one.found for one in Literature(papers, SCRIPTED).ask_each("Which drug treats cystic fibrosis?")] == [
        False,
        True,
    ]


def test_a_paper_over_the_limit_is_refused_by_name():
    with pytest.raises(ValueError, match="paper 9.*1,000,000"):
        Literature([Document("9", "A.", "word " * 200_000)])


def test_the_default_relevance_model_has_its_update():
    sentences = ["Ruxolitinib inhibits JAK2.", "JAK2 is a kinase on chromosome 9."]
    updated, plain = (CrossEncoder(updated=flag)(QUESTION, sentences) for flag in (True, False))
    assert updated[0] > updated[1] and updated != pytest.approx(plain, abs=0.1)


def test_a_relevance_model_saved_in_half_precision_runs_in_full(models, tmp_path):
    """On a CPU, half precision is many times slower."""
    scorer = CrossEncoder(models["relevance"])
    scorer.model.half().save_pretrained(tmp_path)
    scorer.tokenizer.save_pretrained(tmp_path)
    assert CrossEncoder(str(tmp_path)).model.dtype == torch.float32


def test_a_bare_encoder_is_no_relevance_model(bert):
    with pytest.raises(ValueError, match="not a trained cross-encoder"):
        Literature(PAPERS, {"relevance": bert}).ask(QUESTION)


def test_a_run_finds_a_missing_model_before_its_first_answer(tmp_path):
    literature = Literature(PAPERS, SCRIPTED | {"list": str(tmp_path / "missing")})
    run = Run(literature, [make_question(QUESTION), make_question(QUESTION, "list")])
    with pytest.raises((ValueError, OSError), match="missing"):
        next(iter(run.results()))


class TestResume:
    papers = [Document(str(at), f"Paper {at}.", f"The drug x{at}ib inhibits JAK2.") for at in range(1, 41)]
    questions = [make_question(QUESTION), make_question("Which drugs inhibit JAK2?")]

    def run(self, path, on_read=lambda: None):
        """Writes the table, and gives the number of papers that were read for it."""
        read = []

        def reader(items, **options):
            on_read()
            read.extend(items)
            return drug_reader(items)

        reader.model = type("Model", (), {"name_or_path": "drug reader"})
        literature = Literature(self.papers, {"relevance": relevant, "factoid": reader, "list": reader})
        Run(literature, self.questions, per_paper=True).write([path])
        return len(read)

    def assert_resumes(self, folder):
        assert not (folder / "out.csv").exists()
        again = self.run(folder / "out.csv")
        assert 0 < again < self.run(folder / "whole.csv") == 80
        assert (folder / "out.csv").read_bytes() == (folder / "whole.csv").read_bytes()
        assert sorted(os.listdir(folder)) == ["out.csv", "whole.csv"]

    @pytest.mark.filterwarnings("ignore:.*fork")
    def test_after_a_kill(self, tmp_path):
        if not (child := os.fork()):
            batches = iter(range(9))
            try:
                self.run(tmp_path / "out.csv", lambda: next(batches) == 3 and os.kill(os.getpid(), signal.SIGKILL))
            finally:
                os._exit(1)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        self.assert_resumes(tmp_path)

    def test_after_a_full_disk(self, tmp_path):
        with pytest.raises(ValueError, match="cannot be written"), disk_with_room_for(10_000):
            self.run(tmp_path / "out.csv")
        self.assert_resumes(tmp_path)


def test_the_command_writes_every_output_and_says_what_it_read(models, tmp_path, capsys):
    outputs = [str(tmp_path / name) for name in ("a.jsonl", "a.csv", "a.html")]
    options = [f"--model={models['factoid']}", f"--model=relevance={models['relevance']}", "--threshold=0"]
    assert main(["ask", QUESTION, EXPORT, EXPORT, *options, *(f"--output={path}" for path in outputs)]) == 0
    printed = capsys.readouterr()
    assert (
        not printed.out and "24 records: 12 papers (12 duplicates, 1 without an abstract, 1 retracted)" in printed.err
    )
    assert sorted(os.listdir(tmp_path)) == ["a.csv", "a.html", "a.jsonl"]
    assert main(["ask", QUESTION, EXPORT, *options, "--format=jsonl"]) == 0
    assert json.loads(capsys.readouterr().out) == json.loads(Path(outputs[0]).read_text())


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([EXPORT], "Give a question and an export"),
        ([str(EXAMPLES / "questions.txt"), EXPORT], "--questions"),
        ([QUESTION, "missing.nbib"], "missing.nbib: cannot be read"),
        ([QUESTION, "papers.csv", "-o", "papers.csv"], "among the exports"),
        ([QUESTION, EXPORT, "-o", "out.xlsx"], "must end in"),
        ([QUESTION, EXPORT, "--passages", "0"], "at least 1"),
        ([QUESTION, EXPORT, "--model", "essay=x"], "not for 'essay'"),
    ],
)
def test_the_command_explains_a_mistake(arguments, message, capsys):
    assert main(["ask", *arguments]) == 1
    assert message in capsys.readouterr().err
