import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biomedqa.modeling.fields import mentions_of
from biomedqa.modeling.generator import choose
from biomedqa.modeling.languagetool import LanguageTool
from biomedqa.modeling.sentence_pairs import EncodedSentences
from biomedqa.modeling.sentences import Sentence
from biomedqa.modeling.syntax_check import check_syntax


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It blocks the the kinase.", "It blocks the kinase."),
        ("It causes bone pain, bone pain and bone pain.", "It causes bone pain."),
        ("It works. It works. It is safe", "It works. It is safe."),
        ("It works. It also blocks the", "It works."),
        ("It works. It is sold (as a", "It works."),
        ("Cells were CD34-", "Cells were CD34-."),
        ("It blocks the", None),
        ("It blocks (the kinase.", None),
        ("It blocks the kinase].", None),
        (" ", None),
    ],
)
def test_faults_are_mended_or_refused(text, expected):
    assert check_syntax(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "They are 1) pain, 2) fever and iii) a rash.",
        "It binds poly(A) tails [in mice].",
        "The repeat is CAG CAG CAG at 10, 10 and 20 kb.",
        "It blocks IL-1, IL-10 and non-small, small cell tumours in in-vitro tests.",
        "It treats hepatitis A.",
        "Cells were CD34+. Cells were CD34-.",
        "Weight changed by -2.1 kg. Weight changed by 2.1 kg.",
        "Cells were CD34 and were CD34+.",
        "They got dose 5 and dose 5.5.",
    ],
)
def test_sound_text_is_left_alone(text):
    assert check_syntax(text) == text


def test_text_that_ran_out_of_room_is_unfinished():
    assert check_syntax("It works. It also blocks tumour", cut_off=True) == "It works."


def test_the_exact_answer_is_never_altered():
    assert check_syntax("It is beri beri.", [["beri beri"]]) == "It is beri beri."
    assert check_syntax("It works. It is imatinib and", [["imatinib"]]) is None


@given(st.lists(st.sampled_from(["tau", "tau", "the", "(", ")", ".", "It", "and"]), max_size=12))
def test_a_mended_text_keeps_its_exact_answer(tokens):
    text = " ".join(tokens)
    mended = check_syntax(text, [["tau tau"]])
    assert mended is None or bool(mentions_of(["tau tau"], mended)) >= bool(mentions_of(["tau tau"], text))


# A word, what the mock server says of it, and its suggestions.
RULES = [
    ("blocks blocking", "grammar", []),
    ("drugs is", "grammar", ["drugs are", "drug is"]),
    ("imatinib", "misspelling", ["imitating"]),
    ("a RNA", "misspelling", ["an RNA"]),
]


class Mock(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.server.seen.append((self.path, form))
        text = form["text"][0]
        matches = [
            {
                "offset": len(text[: text.index(words)].encode("utf-16-le")) // 2,
                "length": len(words),
                "replacements": [{"value": value} for value in values],
                "rule": {"issueType": kind, "id": "EN_A_VS_AN" if words == "a RNA" else "OTHER"},
            }
            for words, kind, values in RULES
            if words in text
        ]
        self.send_response(307 if self.path.startswith("/moved") else 200)
        self.send_header("Location", "/v2/check")
        self.end_headers()
        self.wfile.write(b"<html>" if self.path.startswith("/other") else json.dumps({"matches": matches}).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Mock) as server:
        server.seen, server.address = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("ending", ["", "/", "/v2", "/v2/check"])
def test_languagetool_corrects_grammar_and_leaves_names(server, ending):
    text = "😀 The drugs is like imatinib, a RNA blocker."
    assert LanguageTool(server.address + ending).correct(text) == "😀 The drugs are like imatinib, an RNA blocker."
    assert server.seen == [("/v2/check", {"text": [text], "language": ["en-US"]})]


def test_languagetool_leaves_the_exact_answer(server):
    assert LanguageTool(server.address).correct("It is a RNA virus.", [["RNA virus"]]) == "It is a RNA virus."


def test_a_fault_with_no_suggestion_moves_to_the_next_candidate(server):
    question = EncodedSentences("Which?", [Sentence(number, 0, 2, "It") for number in range(3)], [])
    written = [("It blocks blocking.", False), ("The drugs is safe.", False), ("Unread.", False)]
    assert choose(question, written, server=LanguageTool(server.address))["answer"] == "The drugs are safe."
    assert len(server.seen) == 2


def test_text_goes_to_the_named_address_alone(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.address)
    with pytest.raises(OSError, match="HTTP 307"):
        LanguageTool(f"{server.address}/moved").correct("It works.")
    # A proxy would have been sent the whole address, and a redirect would make a second request.
    assert [path for path, _ in server.seen] == ["/moved/v2/check"]


def test_another_kind_of_server_is_named(server):
    with pytest.raises(OSError, match="did not answer as a LanguageTool server"):
        LanguageTool(f"{server.address}/other").correct("It works.")


@pytest.mark.parametrize("address", ["", "a server", True])
def test_there_is_no_default_server(address):
    with pytest.raises(ValueError, match="must be a server's address"):
        LanguageTool(address)
