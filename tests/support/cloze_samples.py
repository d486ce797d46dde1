"""Invented cloze questions."""

import json
import random

PLAIN = {
    "context": "Patients treated with warfarin had bleeding. Aspirin fell. "
    "The dose of warfarin was raised in breast cancer.",
    "question": "XXXX causes bleeding in patients.",
    "candidates": ["warfarin", "aspirin", "bleeding", "breast cancer"],
}
ROW = {
    "abstract": "@entity1 treated with @entity12 had @entity7 . The @entity3 risk fell. "
    "The dose of @entity12 was raised.",
    "title": "XXXX causes @entity7 in @entity1 .\n",
    "entities_list": [
        "@entity7 :: ('MESH:D1', 'Disease') :: ['breast cancer', 'tumour']",
        "@entity1 :: ('9606', 'Species') :: ['patients']",
        "@entity12 :: ('MESH:D2', 'Chemical') :: ['warfarin']",
        "@entity3 :: ('MESH:D3', 'Disease') :: ['lung cancer']",
    ],
    "answer": "@entity12 :: (MESH:D2,Chemical) :: ['warfarin']\n",
}
FILLER = "The trial dose was raised in mice. "
DRUGS = ["warfarin", "aspirin", "heparin", "imatinib", "insulin", "metformin"]


def drug_questions(count, seed=0):
    """A task that a tiny model can learn: the answer is the drug that blocks the kinase. Two questions an abstract."""
    generator = random.Random(seed)
    rows = []
    for number in range(count):
        drugs = generator.sample(DRUGS, 3)
        sentences = [f"{drugs[0]} blocks kinase.", f"the dose of {drugs[1]} fell.", f"the risk with {drugs[2]} fell."]
        context = " ".join(generator.sample(sentences, 3))
        row = {"context": context, "question": "XXXX inhibits kinase.", "candidates": sorted(drugs), "answer": drugs[0]}
        rows.append({"id": f"q{number}", "pmid": f"{seed}-{number // 2}"} | row)
    return rows


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return str(path)


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def scores(answer):
    return {entry["answer"]: entry["score"] for entry in answer["ranking"]}
