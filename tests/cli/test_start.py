import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from places import ROOT

PYTHON = [sys.executable, "-X", "importtime"]
TRAIN = {
    "command": [*PYTHON, str(Path(sysconfig.get_path("scripts"), "biomedqa")), "train"],
    "module": [*PYTHON, "-m", "biomedqa", "train"],
    "script": [*PYTHON, str(ROOT / "scripts" / "train.py")],
}


@pytest.mark.parametrize("way", TRAIN)
@pytest.mark.parametrize(("words", "status"), [("--help", 0), ("--recipy aoa-cpu", 2), ("--recipe aoa-cpu stray", 2)])
def test_help_and_mistakes_come_before_torch(way, words, status):
    done = subprocess.run([*TRAIN[way], *words.split()], capture_output=True, text=True)
    assert done.returncode == status and "usage: biomedqa" in done.stdout + done.stderr
    assert "argparse" in done.stderr and "torch" not in done.stderr


@pytest.mark.parametrize("way", TRAIN)
def test_ctrl_c_during_start_up_gives_no_traceback(way):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [*TRAIN[way], "--recipe", "aoa-cpu", "--show"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=as_in_a_terminal) as process:
        next(line for line in process.stderr if "torch" in line)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130


@pytest.mark.parametrize(
    "words",
    ["predict gone.jsonl", "ask Why? gone.jsonl", "extract gone.jsonl", "train --recipe aoa-cpu --train gone.jsonl"],
)
def test_missing_file_is_named_before_torch(words):
    done = subprocess.run([*TRAIN["module"][:-1], *words.split()], capture_output=True, text=True)
    assert done.returncode == 1 and "gone.jsonl does not exist" in done.stderr and "torch" not in done.stderr
