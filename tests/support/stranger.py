"""Someone without biomedqa opens each checkpoint: from a folder while offline, then from the hub.

Reads a JSON object of jobs on standard input, and prints the answers.
"""

import contextlib
import json
import sys

sys.modules["biomedqa"] = None

from huggingface_hub import constants  # noqa: E402
from transformers import AutoModel, AutoProcessor  # noqa: E402


def run(snippet):
    names = {}
    exec(snippet, names)
    return names["reader"], names["result"]


def from_folder(job):
    with contextlib.chdir(job["folder"]):
        pipe, example = run(job["folder_snippet"])
    model = AutoModel.from_pretrained(job["folder"], trust_remote_code=True)
    processor = AutoProcessor.from_pretrained(job["folder"], trust_remote_code=True)
    model.save_pretrained(job["copy"])
    return {
        "folder": pipe([job["question"]])[0],
        "folder_snippet": example,
        "parts": type(pipe)(model, processor, device="cpu")([job["question"]])[0],
        "module": type(model).__module__,
    }


def from_hub(job):
    pipe, example = run(job["snippet"])
    pipe.push_to_hub(job["repo_id"])
    return {"hub": pipe([job["question"]])[0], "snippet": example}


jobs = json.load(sys.stdin)
with contextlib.redirect_stdout(sys.stderr):
    constants.HF_HUB_OFFLINE = True
    results = {name: from_folder(job) for name, job in jobs.items()}
    constants.HF_HUB_OFFLINE = False
    results = {name: results[name] | from_hub(job) for name, job in jobs.items()}
print(json.dumps(results))
