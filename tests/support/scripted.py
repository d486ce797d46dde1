"""Stand-ins for the pipelines of `ask`, for tests that need exact answers."""

import re
from types import SimpleNamespace

from biomedqa.data.documents import Document

TRIALS = [
    Document(
        "11",
        "=A 😀 </script><script>alert(1)</script> trial.",
        "We gave 120 adults zorvatinib or placebo.",
        year="2020",
        doi="10.5555/a",
        authors=("Doe, Jo",),
    ),
    Document(
        "a.ris:2", "Exercise for older people with gout.", "Forty-five adults walked daily. Others had usual care."
    ),
    Document("13", "Only a title.", ""),
]


class Scripted:
    """Answers each item with a function, and keeps the items."""

    def __init__(self, answer):
        self.answer, self.items = answer, []
        self.model = SimpleNamespace(name_or_path=answer.__name__, config=SimpleNamespace(threshold=0.5, provenance={}))

    def __call__(self, items=None, question=None, **options):
        if items is None:
            return self.answer({"question": question})
        self.items += items
        return [self.answer(item) for item in items]


def evidence_model(score=lambda sentence: 0.9):
    """A sentence with "stroke" takes a side. "Whether" opens an aim, and "As known" background."""
    openings = {"Which papers": "papers", "Which drugs": "list", "Does": "yesno", "Describe": "summary", "": "factoid"}

    def judge(span, paper):
        text = paper[span["start"] : span["end"]]
        role = "aim" if text.startswith("Whether") else "background" if text.startswith("As known") else "result"
        side = "no difference" if "same" in text else "against" if " not " in text else "for"
        stance = side if "stroke" in text else "none"
        finding = float(role == "result")
        return span | {"score": score(text), "role": role, "finding": finding, "stance": stance, "stances": {stance: 1}}

    def evidence(item):
        kind = next(kind for opening, kind in openings.items() if item["question"].startswith(opening))
        return {
            "type": kind,
            "evidence": [judge(span, item["context"][span["passage"]]) for span in item.get("sentences", ())],
        }

    return Scripted(evidence)


def drugs(item):
    """Every word that ends in "ib"."""
    found = {}
    for at, text in enumerate(item["context"]):
        for word in re.finditer(r"\w+ib\b", text):
            found.setdefault(word[0], []).append(
                {"passage": at, "start": word.start(), "end": word.end(), "score": 0.9}
            )
    answers = [{"answer": name, "score": 1 - 0.4 ** len(quotes), "evidence": quotes} for name, quotes in found.items()]
    return {"answers": sorted(answers, key=lambda answer: -answer["score"])}


def first_passage(item):
    return {"evidence": [{"passage": 0, "start": 0, "end": len(item["context"][0]), "score": 0.9}]}


def field_extractor():
    """A number before "adults" is the sample size, and "placebo" is the comparator."""
    patterns = {
        "sample_size": r"[\w-]+(?= adults)",
        "comparator": "placebo",
        "country": "Norway",
        "study_design": "cohort",
    }

    def cell(pattern, passages):
        for at, text in enumerate(passages):
            if match := re.search(pattern, text):
                score = 0.6 if "-" in match[0] else 0.95
                evidence = [{"passage": at, "start": match.start(), "end": match.end(), "score": score}]
                return {"score": score, "answers": [{"answer": match[0], "score": score, "evidence": evidence}]}

    def extraction(item):
        return {name: cell(pattern, item["context"]) for name, pattern in patterns.items()}

    pipe = Scripted(extraction)
    pipe.field_of = ({name: name for name in patterns} | {"How many took part?": "sample_size"}).get
    return pipe


def scripted_models(score=lambda sentence: 0.9, **others):
    readers = {"factoid": Scripted(drugs), "list": Scripted(drugs), "summary": Scripted(first_passage)}
    return {"relevance": evidence_model(score), "extraction": field_extractor(), **readers, **others}
