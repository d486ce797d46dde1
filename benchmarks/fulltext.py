"""How well PDFs and JATS files are read: python benchmarks/fulltext.py [--show N] [--jats]

The XML beside each PDF is the truth. Its sentences of over 60 characters are compared on letters and digits alone.
"""

import argparse
import gzip
import re
import time
import unicodedata

import pypdfium2
from ask_corpus import DATA
from lxml import etree

from biomedqa.data.exports import read_documents
from biomedqa.modeling.sentences import sentence_spans
from biomedqa.search.index import Index


def letters(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", text).lower())


def sentences(path) -> list[str]:
    tree = etree.fromstring(gzip.decompress(path.read_bytes()), etree.XMLParser(resolve_entities=False))
    etree.strip_elements(tree, "table-wrap", "fig", "supplementary-material", with_tail=False)
    texts = [" ".join("".join(one.itertext()).split()) for one in tree.xpath("//abstract//p | //body//p")]
    return [text[start:end] for text in texts for start, end in sentence_spans(text) if end - start > 60]


def pdfs(show: int) -> None:
    paths = sorted((DATA / "fulltext" / "pdf").glob("*.pdf"))
    found = found_bare = total = titles = dois = ours = bare = 0
    for path in paths:
        start = time.process_time()
        plain = letters(" ".join([page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]))
        middle = time.process_time()
        [paper] = read_documents(path)
        Index.of([paper])
        bare, ours = bare + middle - start, ours + time.process_time() - middle
        [truth], text = read_documents(path.with_suffix(".xml.gz")), letters(paper.text)
        wanted = sentences(path.with_suffix(".xml.gz"))
        missed = [sentence for sentence in wanted if letters(sentence) not in text]
        found, total = found + len(wanted) - len(missed), total + len(wanted)
        found_bare += sum(letters(sentence) in plain for sentence in wanted)
        titles, dois = titles + (letters(paper.title) == letters(truth.title)), dois + (paper.doi == truth.doi)
        for sentence in missed[:show]:
            print(path.name, "misses:", sentence)
    print(f"Sentences found whole: {found / total:.1%} of {total:,}; by the bare library, {found_bare / total:.1%}")
    print(f"Titles right: {titles} of {len(paths)}; DOIs: {dois}")
    print(f"Reading and indexing: {ours / len(paths):.3f} s a paper, {ours / bare:.1f}x the bare library")


def jats() -> None:
    papers = [paper for path in sorted((DATA / "effects" / "jats").iterdir()) for paper in read_documents(path)]
    whole = sum(
        bool(paper.title and paper.full_text and any(name for _, name in paper.full_text.sections)) for paper in papers
    )
    print(f"JATS files with a title and sections: {whole} of {len(papers)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", type=int, default=0, metavar="N", help="print N missed sentences of each PDF")
    parser.add_argument("--jats", action="store_true", help="open every JATS file instead")
    args = parser.parse_args()
    jats() if args.jats else pdfs(args.show)
