"""Write a tiny checkpoint of each class, with its scores, for any class that this format has none of yet.

Run `python tests/support/make_fixtures.py` after adding a class or raising FORMAT_VERSION. It never replaces a fixture.
"""

import json
import tempfile
from pathlib import Path

from checkpoints import QUESTIONS, every_model, raw_scores
from transformers import pipeline

from biomedqa.modeling.base import FORMAT_VERSION

with tempfile.TemporaryDirectory() as scratch:
    models = every_model(Path(scratch))
for kind, model in models.items():
    folder = Path(__file__).parents[1] / "fixtures" / f"format-{FORMAT_VERSION}" / kind
    if folder.exists():
        continue
    # Half precision, compact JSON and no code keep it small. The installed classes are what must open it.
    model.half().save_pretrained(folder)
    for path in (*folder.glob("*.py"), folder / "README.md"):
        path.unlink()
    for path in folder.rglob("tokenizer.json"):
        path.write_text(json.dumps(json.loads(path.read_bytes()), separators=(",", ":")) + "\n")
    question = QUESTIONS[model.config.task]
    pipe = pipeline(model=folder, dtype="float32", device="cpu")
    expected = {"question": question, "answer": pipe([question])[0], "outputs": raw_scores(pipe.model, question)}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
    print(folder)
