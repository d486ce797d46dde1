"""The data of the `ask` benchmarks: BioASQ's whole abstracts among PubTator's, and the questions that cite them."""

import gzip
import json
import os
from collections import defaultdict
from pathlib import Path

from biomedqa.data.bioasq import BioASQQuestion, read_bioasq
from biomedqa.data.documents import Document
from biomedqa.data.library import read_library
from biomedqa.modeling.sentences import sentence_spans

DATA = Path(os.environ.get("BIOMEDQA_DATA", "data"))


def edition(number: int) -> list[BioASQQuestion]:
    return read_bioasq(sorted((DATA / "bioasq" / "golden").glob(f"{number}B*.json")))


def abstracts() -> list[Document]:
    return read_library(DATA / "pubtator").documents


def json_lines(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def corpus() -> tuple[list[Document], dict[str, set[str]]]:
    """The papers, and the ids of each question's own. BioASQ's come without PMIDs, and start with their titles."""
    papers, own = [], defaultdict(set)
    for number, row in enumerate(json_lines(DATA / "bioasq" / "abstracts.jsonl.gz")):
        _, title_end = sentence_spans(row["text"])[0]
        papers.append(Document(f"bioasq:{number}", row["text"][:title_end], row["text"][title_end:].strip()))
        for question in row["questions"]:
            own[question].add(papers[-1].id)
    # A second copy of a paper would stay in when the question's own are left out.
    titles = {paper.title.casefold() for paper in papers}
    others = [paper for paper in abstracts() if paper.title.casefold() not in titles]
    return papers + others, dict(own)
