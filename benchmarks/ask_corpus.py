"""The corpora of the `ask` benchmarks: real abstracts, among which BioASQ's articles are hidden."""

import os
from collections import defaultdict
from functools import cache
from pathlib import Path

from biomedqa.data.answers import find_synonyms
from biomedqa.data.bioasq import BioASQQuestion, read_bioasq
from biomedqa.data.documents import Document
from biomedqa.data.library import read_library

DATA = Path(os.environ.get("BIOMEDQA_DATA", "data"))


def edition(number: int) -> list[BioASQQuestion]:
    return read_bioasq(sorted((DATA / "bioasq" / "golden").glob(f"{number}B*.json")))


def own_articles(question: BioASQQuestion) -> set[str]:
    return {snippet.pmid for snippet in question.snippets}


def holds_answer(gold: BioASQQuestion, text: str) -> bool:
    entries = gold.exact_answer if isinstance(gold.exact_answer, list) else []
    return bool(find_synonyms([name for entry in entries for name in entry], text))


@cache
def abstracts() -> list[Document]:
    return read_library(DATA / "pubtator").documents


def snippet_articles(questions: list[BioASQQuestion]) -> list[Document]:
    """One document an article, made of nothing but its gold snippets."""
    titles: dict[str, str] = {}
    texts: dict[str, dict[str, None]] = defaultdict(dict)
    for snippet in (snippet for question in questions for snippet in question.snippets):
        text = " ".join(snippet.text.split())
        texts[snippet.pmid][text] = None
        if snippet.section == "title":
            titles[snippet.pmid] = max(text, titles.get(snippet.pmid, ""), key=len)
    documents = []
    for pmid, snippets in texts.items():
        title = titles.get(pmid, "")
        whole = [one for one in snippets if one not in title and not any(one != s and one in s for s in snippets)]
        documents.append(Document(pmid, title, " ".join(one.rstrip(".") + "." for one in whole)))
    return documents


def among_abstracts(articles: list[Document]) -> list[Document]:
    ids = {article.id for article in articles}
    return [paper for paper in abstracts() if paper.id not in ids] + articles
