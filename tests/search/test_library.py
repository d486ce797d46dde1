import os
import shutil
import signal
import sqlite3

import pdfs
import pytest
from disks import disk_with_room_for
from filelock import FileLock
from places import ROOT
from scripted import scripted_models

from biomedqa.cli.main import main
from biomedqa.data.library import read_library
from biomedqa.literature import Filter, Literature
from biomedqa.search import library_file
from biomedqa.search.corpus import Corpus
from biomedqa.search.index import Index
from biomedqa.search.library_file import update_library

FIXTURE = ROOT / "tests" / "fixtures" / "library-1"
QUESTION = "Which drug inhibits JAK2?"


def record(pmid, drug, year=2020, kind="Journal Article"):
    return f"PMID- {pmid}\nDP  - {year}\nTI  - On {drug}.\nAB  - The drug {drug} inhibits JAK2.\nPT  - {kind}\n\n"


@pytest.fixture
def library(tmp_path):
    (tmp_path / "a.nbib").write_text(record(1, "axib", 2010) + record(2, "byib", kind="Randomized Controlled Trial"))
    (tmp_path / "b.nbib").write_text(record(2, "byib", kind="Retracted Publication") + record(3, "cezib", 2022))
    update_library(tmp_path / "a.nbib", tmp_path / "lib")
    return tmp_path / "lib"


def answers(exports, **options):
    return Literature(exports, scripted_models(), **options).ask(QUESTION)


def vocabulary(index):
    return index.database.execute("SELECT * FROM vocabulary").fetchall()


def test_a_second_run_adds_what_is_new_and_picks_up_retractions(library, tmp_path, capsys):
    exports = [str(tmp_path / name) for name in ("a.nbib", "b.nbib")]
    assert main(["index", *exports, "-o", str(library)]) == 0
    assert (
        capsys.readouterr().out
        == "Added 1 paper, updated 1 and removed 0. Now retracted: 2. The library holds 3 papers.\n"
    )
    assert answers(library) == answers(exports)
    assert read_library(library).documents == read_library(exports).documents
    stored = library.read_bytes()
    assert str(update_library(exports, library)[0]).startswith("Nothing is new") and library.read_bytes() == stored


def test_a_deleted_paper_leaves_the_index(library, tmp_path):
    (tmp_path / "c.xml").write_text(
        "<PubmedArticleSet><DeleteCitation><PMID>1</PMID></DeleteCitation></PubmedArticleSet>"
    )
    assert update_library(tmp_path / "c.xml", library)[0].removed == ["1"]
    corpus = Corpus(library)
    assert vocabulary(corpus.index) == vocabulary(Index.of(list(corpus.papers))) and answers(library).answer == "byib"


def test_a_pdf_joins_a_record_that_comes_later_and_keeps_its_pages(library, tmp_path):
    (tmp_path / "a b.pdf").write_bytes(pdfs.article())
    (tmp_path / "c.nbib").write_text(f"PMID- 9\nTI  - {pdfs.TITLE}.\nAB  - On gout.\n")
    update_library(tmp_path / "a b.pdf", library)
    changes, _ = update_library(tmp_path / "c.nbib", library)
    assert (changes.added, changes.updated, changes.removed) == ([], ["9"], [])
    result = Literature(library, scripted_models()).ask("Does aspirin prevent stroke?")
    [quote] = result.evidence
    # The introduction says the opposite, of other studies.
    assert (result.answer, quote.place, quote.paper.read) == ("no", "Results, page 2", "full text")
    assert quote.link == f"{tmp_path.as_uri()}/a%20b.pdf#page=2"


class TestNothingDamagesIt:
    @pytest.fixture(autouse=True)
    def stays_whole(self, library, tmp_path):
        before = library.read_bytes()
        yield
        assert library.read_bytes() == before
        assert update_library(tmp_path / "b.nbib", library)[0].added == ["3"]
        assert not list(tmp_path.glob("*.tmp"))

    @pytest.mark.filterwarnings("ignore:.*fork")
    def test_a_kill(self, library, tmp_path):
        if not (child := os.fork()):
            library_file.Index.add = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
            try:
                update_library(tmp_path / "b.nbib", library)
            finally:
                os._exit(1)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL

    @pytest.mark.parametrize("spare", [-5000, 0])
    def test_a_full_disk(self, library, tmp_path, spare):
        (tmp_path / "many.nbib").write_text("".join(record(number, f"x{number}ib") for number in range(10, 300)))
        with pytest.raises(ValueError, match="cannot be written"), disk_with_room_for(library.stat().st_size + spare):
            update_library(tmp_path / "many.nbib", library)

    def test_a_second_writer(self, library, tmp_path):
        with FileLock(tmp_path / ".lib.lock"), pytest.raises(ValueError, match="another run"):
            update_library(tmp_path / "b.nbib", library)


def test_only_a_library_is_written_over(library, tmp_path):
    with pytest.raises(ValueError, match="is no library"):
        update_library(tmp_path / "a.nbib", tmp_path / "b.nbib")


def test_a_newer_or_a_cut_library_is_refused(library, tmp_path):
    (tmp_path / "cut").write_bytes(library.read_bytes()[:5000])
    with pytest.raises(ValueError, match="damaged or cut short"):
        answers(tmp_path / "cut")
    sqlite3.connect(library).execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(ValueError, match="Upgrade"):
        answers(library)


def test_a_library_of_format_1_still_opens(tmp_path):
    """It stands for users' libraries. If search terms change, raise the format and index old libraries again."""
    corpus = Corpus(shutil.copy(FIXTURE / "library", tmp_path))
    assert list(corpus.papers) == read_library([FIXTURE / "export.nbib", FIXTURE / "paper.nxml"]).documents
    assert vocabulary(corpus.index) == vocabulary(Index.of(list(corpus.papers)))


@pytest.mark.parametrize(
    "only, kept",
    [
        (Filter(years=(2015, 2021)), ["2"]),
        (Filter(types=["randomised controlled trials"]), ["2"]),
        (Filter(ids=["PMID: 3", "1", "404"]), ["1", "3"]),
        (Filter(years=(2015, 9999), ids=["1", "3"]), ["3"]),
    ],
)
def test_filters_narrow_pooled_and_per_paper_answers(library, tmp_path, only, kept):
    update_library(tmp_path / "b.nbib", library)
    literature = Literature(library, scripted_models(), only=only)
    assert sorted(quote.paper.id for quote in literature.ask(QUESTION).evidence) == kept
    assert [result.paper.id for result in literature.ask_each(QUESTION)] == kept
    assert f"keep {len(kept)} of 3" in literature.summary and ("404" in literature.summary) == ("404" in only.ids)


def test_a_filter_that_keeps_nothing_is_an_error(library):
    with pytest.raises(ValueError, match="keep 0 of 2"):
        Corpus(library, Filter(years=(1990, 1991)))


@pytest.mark.parametrize("text", ["2\n", "PMID: 2, 404", 'Year,PMID\n1,"2.0"\n'])
def test_ids_come_from_a_list_or_from_a_tables_column(library, tmp_path, text, capsys):
    (tmp_path / "ids.csv").write_text(text)
    main(["ask", QUESTION, str(library), "--ids", str(tmp_path / "ids.csv"), "--model=relevance=missing"])
    assert "keep 1 of 2" in capsys.readouterr().err
