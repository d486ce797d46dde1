"""Someone without biomedqa opens each checkpoint: from a folder while offline, then from the hub.

Reads {name: {task, question, folder, repo_id, snippet, copy}} on standard input, and prints the answers.
"""

import contextlib
import json
import sys

sys.modules["biomedqa"] = None

from huggingface_hub import constants  # noqa: E402
from transformers import AutoModel, AutoProcessor, pipeline  # noqa: E402


def from_folder(job):
    pipe = pipeline(job["task"], model=job["folder"], trust_remote_code=True, device="cpu")
    model = AutoModel.from_pretrained(job["folder"], trust_remote_code=True)
    processor = AutoProcessor.from_pretrained(job["folder"], trust_remote_code=True)
    model.save_pretrained(job["copy"])
    return {
        "folder": pipe(job["question"]),
        "parts": type(pipe)(model, processor, device="cpu")(job["question"]),
        "module": type(model).__module__,
    }


def from_hub(job):
    names = {}
    exec(job["snippet"], names)
    return {"hub": names["reader"](job["question"]), "snippet": names["result"]}


jobs = json.load(sys.stdin)
with contextlib.redirect_stdout(sys.stderr):
    constants.HF_HUB_OFFLINE = True
    results = {name: from_folder(job) for name, job in jobs.items()}
    constants.HF_HUB_OFFLINE = False
    results = {name: results[name] | from_hub(job) for name, job in jobs.items()}
print(json.dumps(results))
