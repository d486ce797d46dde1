"""Asking, with scripted readers where a test needs exact answers, and tiny real models for everything else."""

import csv
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import tiny
from disks import disk_with_room_for
from places import ROOT
from scripted import Scripted, drugs, scripted_models

from biomedqa import EvidenceReader, FieldExtractor, ListReader, MentionReader, SentenceRanker, SpanReader
from biomedqa.cli.main import main
from biomedqa.data.documents import Document, Mention
from biomedqa.data.library import read_library
from biomedqa.literature import Literature, Run, write_report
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


SCRIPTED = scripted_models()


@pytest.fixture(scope="module")
def models(bert, tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    classes = {
        "factoid": SpanReader,
        "list": ListReader,
        "relevance": EvidenceReader,
        "extraction": FieldExtractor,
        "summary": SentenceRanker,
        "cloze": MentionReader,
    }
    never_silent = {"list": {"threshold": 0.0}, "relevance": {"threshold": 0.1}}
    for role, model_class in classes.items():
        tiny.reader(model_class, bert, **never_silent.get(role, {})).save_pretrained(root / role)
    return {role: str(root / role) for role in classes}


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
    assert result.coverage.startswith("Read 9 passages from 3 of 5 papers")
    assert_exact(result, PAPERS)


def test_an_inferred_summary_comes_with_short_answers():
    literature, question = Literature(PAPERS, SCRIPTED), "Describe how JAK2 is inhibited."
    result = literature.ask(question)
    assert result.type == "summary" and result.answer == "Second."
    assert result.short_answers == literature.ask(question, "factoid").answers != []
    assert literature.ask(question, "summary") == replace(result, type_inferred=False, short_answers=[])
    assert not literature.ask("Describe how TYK2 is inhibited.").short_answers


def test_the_factoid_reader_is_told_how_likely_each_passage_is_to_answer():
    models = scripted_models(lambda text: 0.9 if "fedratinib" in text else 0.6 if "JAK2" in text else 0.0)
    Literature(PAPERS[:2], models).ask(QUESTION)
    (item,) = models["factoid"].items
    assert "fedratinib" in item["context"][0] and item["weights"][0] == 1 > item["weights"][-1] > 0


def test_a_list_reads_on_through_every_relevant_paper_or_says_how_many_it_left():
    papers = [Document(str(at), "", f"The drug x{at}ib inhibits JAK2.") for at in range(1, 151)]
    papers += [Document(str(at), "", f"JAK2 was sequenced in {at} mice.") for at in range(151, 200)]
    literature = Literature(papers, scripted_models(lambda text: 0.9 if "inhibits" in text else 0.1))
    result = literature.ask("Which drugs inhibit JAK2?")
    assert (len(result.answers), result.papers_read, result.papers_left) == (150, 158, 0)
    result = literature.ask("Which drugs inhibit JAK2?", passages=20)
    assert (len(result.answers), result.papers_left) == (20, 179) and "179 matching papers left" in result.coverage


def test_which_papers_gives_each_paper_with_its_sentence():
    models = scripted_models(lambda text: 0.9 if "inhibits" in text else 0.1)
    result = Literature(PAPERS[::-1], models).ask("Which papers show what inhibits JAK2?")
    assert {answer.answer for answer in result.answers[:2]} == {"İ 😀 first", "Second."}
    assert result.answers[2].papers[0].retracted
    assert all(len(one.evidence) == 1 and "inhibits JAK2" in one.evidence[0].sentence for one in result.answers)
    assert_exact(result, PAPERS)


def test_a_retraction_notice_is_no_evidence():
    notice = Document("1", "Retraction: the drug zorvatinib inhibits JAK2.", "We retract it.", notice="retraction")
    literature = Literature([notice], SCRIPTED)
    assert not literature.ask(QUESTION, threshold=0).found
    assert next(literature.ask_each(QUESTION, threshold=0)).reason == "A notice of retraction, which is no evidence."


@pytest.mark.parametrize(
    "asked, paper, matched",
    [
        ("Coumadin", Document("1", "", "Warfarin binds xib."), {"Coumadin": ["warfarin"]}),
        ("diarrhoea", Document("1", "", "Diarrhea follows xib."), {"diarrhoea": ["diarrhea"]}),
        (
            "warfarin",
            Document("1", "", "The drug is xib.", substances=("Warfarin",)),
            {"warfarin": ["Warfarin (a subject heading)"]},
        ),
    ],
)
def test_other_names_and_spellings_match_and_are_shown(asked, paper, matched):
    result = Literature([paper, PAPERS[3]], SCRIPTED).ask(f"What goes with {asked}?")
    assert (result.answer, result.matched) == ("xib", matched)


def test_a_users_own_names_reach_search_and_both_models(tmp_path):
    (tmp_path / "names.txt").write_text("ZV-17; zorvamab\n")
    models = scripted_models()
    literature = Literature([Document("1", "", "Zorvamab binds xib.")], models, names=tmp_path / "names.txt")
    assert literature.ask("What does ZV-17 bind?").matched == {"ZV-17": ["zorvamab"]}
    assert models["relevance"].items[0]["synonyms"] == {"ZV-17": ["zorvamab"]}
    assert (
        models["factoid"].items[0]["question"] == models["relevance"].items[0]["question"] == "What does zorvamab bind?"
    )


def test_a_near_spelling_is_offered_and_not_assumed():
    result = Literature(PAPERS, SCRIPTED).ask("What is fedratnib?")
    assert (result.found, result.suggestions) == (False, {"fedratnib": "fedratinib"})
    assert not Literature(PAPERS, SCRIPTED).ask("What is JAK3?").suggestions


def test_a_missing_ordinary_word_does_not_refuse_a_question():
    assert Literature(PAPERS, SCRIPTED).ask("Which drug inhibits JAK2, in plain language?").answer == "ruxolitinib"


def test_passages_and_exclude_limit_what_is_read():
    literature = Literature(PAPERS, SCRIPTED)
    assert literature.ask(QUESTION, passages=2).passages_read == 2
    assert by_paper(literature.ask(QUESTION, exclude=["2", "3"])) == [("ruxolitinib", ["1"])]


def trials(*sentences, **fields):
    return [Document(f"p{at}", f"Trial {at}.", text, **fields) for at, text in enumerate(sentences)]


FOR, AGAINST, SAME = "Aspirin prevents stroke.", "Aspirin does not prevent stroke.", "With aspirin stroke was the same."


def test_yes_no_sorts_papers_and_only_a_papers_own_finding_votes_once():
    papers = trials(f"{AGAINST} {AGAINST}", SAME, FOR, "Whether aspirin prevents stroke is asked.", f"As known, {FOR}")
    papers += [
        Document("review", "Aspirin.", FOR, publication_types=("Review",)),
        Document("plan", "A plan.", FOR, publication_types=("Clinical Trial Protocol",)),
        Document("retracted", "Withdrawn work.", FOR, retracted=True),
    ]
    result = Literature(papers, SCRIPTED).ask("Does aspirin prevent stroke?")
    assert (result.answer, result.answers[-1].answer) == ("no", "yes")
    assert dict(by_paper(result)) == {"no": ["p0"], "no difference": ["p1"], "yes": ["p2", "retracted"]}
    assert [answer.score for answer in result.answers] == pytest.approx([1 / 3] * 3)
    kinds = {one.paper.id: one.paper.kind for one in result.related}
    assert kinds == {"p3": "", "p4": "", "review": "review", "plan": "protocol"}
    assert_exact(result, papers)


@pytest.mark.parametrize(
    "sentences, verdict, first",
    [
        ((FOR, AGAINST), "mixed", "yes"),
        ((FOR, FOR, FOR, SAME, AGAINST), "mixed", "yes"),
        ((FOR, FOR, FOR, SAME), "yes", "yes"),
        ((SAME,), "no", "no difference"),
        ((f"As known, {FOR}",), "yes", "yes (stated)"),
    ],
)
def test_the_verdict(sentences, verdict, first):
    result = Literature(trials(*sentences), SCRIPTED).ask("Does aspirin prevent stroke?")
    assert (result.answer, result.answers[0].answer) == (verdict, first)


@pytest.mark.parametrize("papers", [trials("Whether aspirin prevents stroke is asked."), trials(FOR, retracted=True)])
def test_aims_and_retracted_papers_alone_give_no_verdict(papers):
    result = Literature(papers, SCRIPTED).ask("Does aspirin prevent stroke?")
    assert (result.answer, len(result.related)) == (None, 1) and "on the topic" in result.reason


def test_a_given_yes_no_model_decides_the_sides():
    models = scripted_models(yesno=Scripted(lambda item: {"answer": "no", "score": 0.8}))
    assert Literature(trials(FOR), models).ask("Does aspirin prevent stroke?").answer == "no"


def test_a_name_that_no_paper_has_is_the_reason_for_not_found():
    result = Literature(PAPERS, SCRIPTED).ask("Which drug does warfarin inhibit?")
    assert (result.found, result.answer, result.reason) == (False, None, 'No paper mentions "warfarin".')


def test_a_doubtful_answer_is_not_found_unless_the_threshold_is_lowered():
    literature = Literature(PAPERS, scripted_models(lambda text: 0.01))
    assert "is needed" in literature.ask("Which drug inhibits mice?").reason
    assert literature.ask("Which drug inhibits mice?", threshold=0).found


@pytest.mark.parametrize("asked, said", [("IL-8", "IL-6"), ("warfarin", "aspirin"), ("acupuncture", "flaxseed")])
def test_a_paper_on_one_thing_does_not_answer_for_another(asked, said):
    papers = [Document("1", "A trial.", f"{said} raises the risk of stroke after cardiac surgery.")]
    literature = Literature([*papers, Document("2", f"On {asked}.", "")], SCRIPTED)
    question = "Does {} raise the risk of stroke after cardiac surgery?".format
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
    def doubtful(item):
        evidence = [{"passage": 0, "start": 0, "end": 5, "score": 0.2}]
        return {"answers": [{"answer": "Third", "score": 0.2, "evidence": evidence}]}

    literature = Literature(PAPERS[2:3], scripted_models(factoid=Scripted(doubtful)))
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


@pytest.mark.parametrize("kind", ["factoid", "list", "papers", "summary", "cloze"])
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


@pytest.mark.parametrize("kind", ["factoid", "list", "yesno", "summary", "papers"])
def test_per_paper_reads_every_paper(kind):
    results = list(Literature(PAPERS, SCRIPTED).ask_each(QUESTION, kind))
    assert all(result.passages_read for result in results) and results[3].reason == 'Does not mention "JAK2".'


def test_a_paper_over_the_limit_is_refused_by_name():
    with pytest.raises(ValueError, match="paper 9.*1,000,000"):
        Literature([Document("9", "A.", "word " * 200_000)])


def test_a_bare_encoder_is_no_relevance_model(bert):
    with pytest.raises(ValueError, match="no trained evidence head"):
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

        def reader(item):
            on_read()
            return drugs(item)

        pipe = Scripted(reader)
        literature = Literature(self.papers, scripted_models(factoid=pipe, list=pipe))
        Run(literature, self.questions, per_paper=True).write([path])
        return len(pipe.items)

    def assert_resumes(self, folder):
        assert not (folder / "out.csv").exists()
        again = self.run(folder / "out.csv")
        assert 0 < again < self.run(folder / "whole.csv") == 80
        assert (folder / "out.csv").read_bytes() == (folder / "whole.csv").read_bytes()
        assert sorted(os.listdir(folder)) == ["out.csv", "whole.csv"]

    @pytest.mark.filterwarnings("ignore:.*fork")
    def test_after_a_kill(self, tmp_path):
        if not (child := os.fork()):
            papers = iter(range(99))
            try:
                self.run(tmp_path / "out.csv", lambda: next(papers) == 75 and os.kill(os.getpid(), signal.SIGKILL))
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


def test_the_answering_papers_come_back_whole_from_ris(tmp_path):
    papers = [
        Document(
            "7", "On 2 < 3.", "Clot retraction in mice: axib\nER  - inhibits JAK2.", year="2020", authors=("Doe, Jo",)
        ),
        Document("a:1", "Second.", "The drug byib inhibits JAK2.", retracted=True, doi="10.5555/b", journal="Inv J"),
        Document("8", "Third.", "The drug cezib inhibits JAK2.", concern=True, publication_types=("Review", "Letter")),
    ]
    write_report(Literature([*papers, PAPERS[3]], SCRIPTED).ask(QUESTION, "list"), tmp_path / "hits.ris")
    back = {paper.title: paper for paper in read_library(tmp_path / "hits.ris").documents}
    expected = [
        replace(one, id=one.pmid or back[one.title].id, abstract=" ".join(one.abstract.split())) for one in papers
    ]
    assert back == {paper.title: paper for paper in expected}
    assert "N1  - “The drug byib inhibits JAK2.” Question: " in (tmp_path / "hits.ris").read_text("utf-8")


def test_bare_bioasq_questions_get_documents_and_snippets(models, tmp_path):
    (tmp_path / "in.json").write_text(json.dumps({"questions": [{"id": "q", "type": "factoid", "body": QUESTION}]}))
    given = [f"--model={models[role]}" for role in ("factoid", "relevance", "summary")]
    assert (
        main(["predict", str(tmp_path / "in.json"), "-o", str(tmp_path / "out.json"), *given, "--exports", EXPORT]) == 0
    )
    [entry] = json.loads((tmp_path / "out.json").read_text())["questions"]
    papers = {paper.pmid: paper for paper in read_library(EXPORT).documents}
    assert entry["exact_answer"] and entry["documents"] == list(
        dict.fromkeys(one["document"] for one in entry["snippets"])
    )
    for one in entry["snippets"]:
        section = getattr(papers[one["document"].rpartition("/")[2]], one["beginSection"])
        assert section[one["offsetInBeginSection"] : one["offsetInEndSection"]] == one["text"]


def test_two_processes_fill_the_same_table_as_one_with_no_network(models, tmp_path):
    rows = (
        json.dumps({"pmid": at, "title": f"Trial {at}.", "abstract": f"We treated {at} mice."}) for at in range(1, 70)
    )
    (tmp_path / "papers.jsonl").write_text("\n".join(rows))
    command = ["extract", str(tmp_path / "papers.jsonl"), "--column=dose", "--column=Why?", "--device=cpu"]
    command += [f"--model={folder}" for folder in models.values()]
    assert main([*command, "-o", str(tmp_path / "one.csv")]) == 0
    launch = "-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 -m biomedqa"
    offline = os.environ | {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "empty"),
        "HF_HUB_CACHE": str(tmp_path / "empty"),
    }
    subprocess.run([sys.executable, *launch.split(), *command, "-o", tmp_path / "two.csv"], env=offline, check=True)
    assert (tmp_path / "one.csv").read_bytes() == (tmp_path / "two.csv").read_bytes()
