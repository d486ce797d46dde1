"""Write the card of every starter into model_cards/. It reads their configs, and downloads nothing."""

from pathlib import Path

from biomedqa.hub.adapters import starter_card
from biomedqa.registry import TASKS

for task in TASKS:
    path = Path(__file__).resolve().parents[1] / "model_cards" / f"{task}.md"
    path.parent.mkdir(exist_ok=True)
    path.write_text(starter_card(task), encoding="utf-8", newline="\n")
    print(path)
