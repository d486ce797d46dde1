"""Reading cloze files, and building questions from annotated abstracts."""

import gzip
import json
from xml.sax.saxutils import escape

import pytest
from cloze_samples import FILLER, PLAIN, ROW, read_lines, write_lines

from biomedqa.cli.main import main
from biomedqa.data import row_sources
from biomedqa.data.cloze_building import build_questions
from biomedqa.data.cloze_dataset import load_cloze
from biomedqa.data.documents import Document, Mention
from biomedqa.data.flat_rows import read_flat_rows
from biomedqa.modeling.cloze_questions import gold_answer, read_cloze

GOLD = PLAIN | {"answer": "warfarin"}
ENTITIES = {
    "warfarin": ("Chemical", "MESH:D000001"),
    "coumadin": ("Chemical", "MESH:D000001"),
    "bleeding": ("Disease", "MESH:D000002"),
    "rats": ("Species", "NCBITaxon:10116"),
}
TITLE = "Low warfarin doses cause bleeding in rats"
ABSTRACT = (
    "We gave warfarin to rats. Most had bleeding. " + FILLER * 7 + "So coumadin is unsafe. Stop warfarin on bleeding."
)


def document(title=TITLE, abstract=ABSTRACT):
    text = f"{title} {abstract}"
    found = [(at, name) for at in range(len(text)) for name in ENTITIES if text.startswith(name, at)]
    return Document(
        "7", title, abstract, tuple(Mention(at, at + len(name), name, *ENTITIES[name]) for at, name in found)
    )


def answers(rows):
    questions = [read_cloze(row) for row in rows]
    return [one.candidates[one.index_of(gold_answer(row))].names[0] for one, row in zip(questions, rows, strict=True)]


def parallel(rows):
    names = {"abstracts": "abstract", "titles": "title", "entities_list": "entities_list", "answers": "answer"}
    return {key: [row[name] for row in rows] for key, name in names.items()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rows.jsonl", "\n" + json.dumps(ROW) + "\n\n" + json.dumps(ROW)),
        ("ROWS.JSONL.GZ", (json.dumps(ROW) + "\n") * 2),
        ("list.json", json.dumps([ROW, ROW], indent=2)),
        ("printed.json", json.dumps(ROW, indent=2) + "\n" + json.dumps(ROW, indent=2)),
        ("lists.json", json.dumps(parallel([ROW, ROW]))),
        ("lists.json.gz", json.dumps(parallel([ROW, ROW]), indent=2)),
    ],
)
@pytest.mark.parametrize("windows", [False, True])
def test_every_layout_gives_the_same_rows(tmp_path, name, text, windows):
    content = ("\ufeff" + text.replace("\n", "\r\n") if windows else text).encode()
    path = tmp_path / "my data" / name
    path.parent.mkdir()
    path.write_bytes(gzip.compress(content) if name.lower().endswith(".gz") else content)
    assert list(read_flat_rows(path)) == [ROW, ROW]


@pytest.mark.parametrize("cell", ["warfarin | 1,2-diol", "warfarin; 1,2-diol", "['warfarin', '1,2-diol']"])
def test_a_spreadsheet_of_questions(tmp_path, cell):
    path = tmp_path / "rows.csv"
    path.write_text(f'Context,Question,Candidates,Answer\nwarfarin fell,XXXX fell,"{cell}",warfarin\n')
    expected = {
        "context": "warfarin fell",
        "question": "XXXX fell",
        "candidates": ["warfarin", "1,2-diol"],
        "answer": "warfarin",
    }
    assert list(read_flat_rows(path)) == [expected]


@pytest.mark.parametrize("name", ["cut.jsonl", "cut.jsonl.gz", "cut.json", "lists.json"])
def test_a_file_cut_in_half_is_named(tmp_path, name):
    content = {"cut.json": json.dumps([ROW] * 3), "lists.json": json.dumps(parallel([ROW] * 3))}.get(
        name, (json.dumps(ROW) + "\n") * 3
    ).encode()
    content = gzip.compress(content) if name.endswith(".gz") else content
    (tmp_path / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(ValueError, match=name):
        list(read_flat_rows(tmp_path / name))


def test_parallel_lists_of_unequal_length_are_refused(tmp_path):
    (tmp_path / "lists.json").write_text(json.dumps(parallel([ROW, ROW]) | {"answers": [ROW["answer"]]}))
    with pytest.raises(ValueError, match="not all of one length"):
        list(read_flat_rows(tmp_path / "lists.json"))


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("biomrc:small:A:val", "data/biomrc_small/dataset_val_small.jsonl.gz"),
        ("biomrc:large:B:train", "data/biomrc_large/dataset_train_B.jsonl.gz"),
        ("biomrc:tiny:B:test", "data/biomrc_tiny/dataset_tiny_B.jsonl.gz"),
    ],
)
def test_biomrc_by_size_and_setting(monkeypatch, tmp_path, name, file):
    files = {("nlpaueb/biomrc", file, "dataset"): write_lines(tmp_path / "rows.jsonl", [ROW])}
    monkeypatch.setattr(row_sources, "hf_hub_download", lambda repo, path, repo_type: files[repo, path, repo_type])
    assert [json.loads(row) for row in load_cloze([name])["row"]] == [ROW]


def test_training_data_is_memory_mapped_and_its_faults_are_counted(tmp_path, caplog):
    absent = GOLD | {"candidates": ["warfarin", "heparin"], "answer": "heparin"}
    path = write_lines(tmp_path / "rows.jsonl", [ROW, absent, GOLD, GOLD | {"answer": "insulin"}, 5])
    dataset = load_cloze([path])
    assert dataset.cache_files
    assert [json.loads(row) for row in dataset["row"]] == [ROW, GOLD]
    assert "first at item 1: the answer has no mention" in caplog.text
    assert "not among the candidates" in caplog.text
    write_lines(tmp_path / "rows.jsonl", [GOLD])
    assert len(load_cloze([path])) == 1


def test_real_biomrc_in_both_settings(real_data):
    for path in sorted((real_data / "biomrc").glob("*.json")):
        assert len(load_cloze([path])) == 10


def test_biomrc_filters_drop_the_most_frequent_entity_and_short_abstracts():
    assert answers(list(build_questions(document(), filters="none"))) == ["warfarin", "bleeding", "rats"]
    assert answers(list(build_questions(document(), filters="biomrc"))) == ["bleeding", "rats"]
    short = document(abstract=ABSTRACT.replace(FILLER, ""))
    assert list(build_questions(short, filters="biomrc")) == []
    assert answers(list(build_questions(short, filters="frequency"))) == ["bleeding", "rats"]


def test_an_entity_named_twice_in_the_question_is_not_asked():
    assert answers(list(build_questions(document("Is warfarin, or coumadin, safe in rats"), filters="none"))) == [
        "rats"
    ]


def test_a_sentence_that_is_asked_leaves_the_context():
    rows = list(build_questions(document(), ["conclusion"], "none", ["plain"]))
    assert [row["question"] for row in rows] == [
        "So XXXX is unsafe.",
        "Stop XXXX on bleeding.",
        "Stop warfarin on XXXX.",
    ]
    assert rows[0]["context"] == ABSTRACT.replace("So coumadin is unsafe. ", "")
    assert rows[0]["answer"] == "warfarin"


def test_candidates_names_come_from_the_abstract_alone():
    [row] = build_questions(document("On coumadin", "We gave warfarin to rats."), filters="none")
    assert "coumadin" not in json.dumps(row)


def annotated_files(folder):
    paper = document()
    lines = [f"7|t|{TITLE}", f"7|a|{ABSTRACT}"]
    lines += ["\t".join(map(str, (7, m.start, m.end, m.text, m.type, m.identifier))) for m in paper.mentions]
    passages, xml = [], ""
    for kind, offset, text in (("title", 0, TITLE), ("abstract", len(TITLE) + 1, ABSTRACT)):
        inside = [m for m in paper.mentions if offset <= m.start < offset + len(text)]
        notes = [
            {
                "text": m.text,
                "infons": {"type": m.type, "identifier": m.identifier},
                "locations": [{"offset": m.start, "length": len(m.text)}],
            }
            for m in inside
        ]
        passages.append({"infons": {"type": kind}, "offset": offset, "text": text, "annotations": notes})
        xml += f'<passage><infon key="type">{kind}</infon><offset>{offset}</offset><text>{escape(text)}</text>'
        for m in inside:
            xml += f'<annotation><infon key="type">{m.type}</infon><infon key="identifier">{m.identifier}</infon>'
            xml += f'<location offset="{m.start}" length="{len(m.text)}"/><text>{m.text}</text></annotation>'
        xml += "</passage>"
    contents = {
        "a.pubtator": "\n".join(lines) + "\n",
        "a.json": json.dumps({"documents": [{"id": "7", "passages": passages}]}),
        "a.xml": f"<collection><document><id>7</id>{xml}</document></collection>",
    }
    for name, content in contents.items():
        (folder / name).write_text(content)
    return [str(folder / name) for name in contents]


def test_build_cloze_gives_the_same_questions_from_every_format(tmp_path):
    for path in annotated_files(tmp_path):
        assert main(["build-cloze", path, "-o", str(tmp_path / "out.jsonl"), "--filters", "none"]) == 0
        assert read_lines(tmp_path / "out.jsonl") == list(build_questions(document(), filters="none"))
        assert len(load_cloze([path], filters="none", forms=["rows", "plain"])) == 6


@pytest.mark.parametrize(("listed", "questions"), [("\ufeff7\r\n12\r\n", 3), ("77\n", 0)])
def test_build_cloze_keeps_to_the_listed_pmids(tmp_path, listed, questions):
    pmids, output = tmp_path / "pmids.txt", tmp_path / "out.jsonl"
    pmids.write_text(listed, encoding="utf-8")
    status = main(["build-cloze", annotated_files(tmp_path)[0], "--pmids", str(pmids), "-o", str(output)])
    assert (status, len(read_lines(output)) if output.exists() else 0) == (int(not questions), questions)


def test_build_cloze_refuses_unannotated_text_and_keeps_its_input(tmp_path, capsys):
    (tmp_path / "bare.pubtator").write_text(f"7|t|{TITLE}\n7|a|{ABSTRACT}\n")
    assert main(["build-cloze", str(tmp_path / "bare.pubtator"), "-o", str(tmp_path / "out.jsonl")]) == 1
    assert not (tmp_path / "out.jsonl").exists()
    path = annotated_files(tmp_path)[0]
    assert main(["build-cloze", path, "-o", path]) == 1
    errors = capsys.readouterr().err
    assert "No linked entity annotations" in errors and "is also an input" in errors
