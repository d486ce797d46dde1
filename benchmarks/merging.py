"""How many papers merging loses, and how many it keeps twice: python benchmarks/merging.py [val|test] [--cost]

The PubTator abstracts get invented citations, and are written as each database writes them, with the slips seen in
real exports. Beside them stand different papers that are easy to take for the same.
"""

import argparse
import csv
import html
import os
import random
import re
import tempfile
import time
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from biomedqa.data.documents import Document
from biomedqa.data.exports import read_documents
from biomedqa.data.library import merge_documents, read_library

JOURNALS = [
    ("Journal of Clinical Oncology", "J Clin Oncol"),
    ("The New England Journal of Medicine", "N Engl J Med"),
    ("Proceedings of the National Academy of Sciences of the United States of America", "Proc Natl Acad Sci U S A"),
    ("Blood", "Blood"),
    ("British Medical Journal", "BMJ"),
    ("Toxicology & Applied Pharmacology", "Toxicol Appl Pharmacol"),
    ("Human Molecular Genetics", "Hum Mol Genet"),
    ("PLoS ONE", "PLoS One"),
    ("Zhonghua Yi Xue Za Zhi", "Natl Med J China"),
]
SURNAMES = ["Wang", "Li", "Zhang", "Kim", "Smith", "Müller", "García", "O'Neill", "Sørensen", "Nguyen", "Rossi"]
SURNAMES += ["Kowalski", "Sato", "Patel", "Cohen", "Dupont", "van der Berg", "Martín-Closas", "de la Cruz"]
GIVEN = ["Anna", "Wei", "José", "Priya", "Lars", "Mei", "Omar", "Eva"]
GENERIC_TITLES = [
    "Editorial",
    "Letter to the editor",
    "Reply",
    "Case report",
    "Highlights from this issue of the journal",
]


@dataclass(frozen=True)
class Paper:
    kind: str
    pmid: str
    title: str
    abstract: str
    authors: tuple[tuple[str, str], ...]
    journal: tuple[str, str]
    year: int
    volume: int
    page: int
    doi: str


def invent(kind: str, title: str, abstract: str, rng: random.Random) -> Paper:
    authors = tuple((rng.choice(SURNAMES), rng.choice(GIVEN)) for _ in range(rng.randint(1, 6)))
    doi = f"10.5555/j.{rng.getrandbits(40):x}" if rng.random() < 0.85 else ""
    year, page = rng.randint(2005, 2024), rng.randint(2, 1500)
    pmid = str(rng.randint(50_000_000, 99_999_999))
    return Paper(kind, pmid, title, abstract, authors, rng.choice(JOURNALS), year, year - 1980, page, doi)


def look_alikes(paper: Paper, source: Document, other: Document, rng: random.Random) -> Iterator[Paper]:
    """The paper, and for every third one a different paper that resembles it."""
    fresh = invent("", other.title, other.abstract, rng)
    sibling = replace(paper, pmid=fresh.pmid, doi=fresh.doi, page=paper.page + rng.randint(1, 20))
    title = paper.title.rstrip(".")
    drug = next((one.text for one in source.mentions if one.type == "Chemical" and one.end < len(source.title)), "")
    sentences = re.split(r"(?<=\.) ", paper.abstract)
    match rng.randrange(30):
        case 0:
            paper = replace(paper, title=f"{title}. Part I.")
            yield replace(sibling, kind="part II", title=f"{title}. Part II.")
        case 1 | 2 if drug:
            swapped = {name: getattr(paper, name).replace(drug, "velotinib") for name in ("title", "abstract")}
            yield replace(sibling, kind="another drug", **swapped)
        case 3:
            form = rng.choice(["Erratum: {}", "Correction to: {}", "{} (vol 12, pg 34, 2020)", "Corrigendum to “{}”"])
            yield replace(sibling, kind="erratum", title=form.format(title), abstract=rng.choice(["", paper.abstract]))
        case 4:
            form = rng.choice(["Reply to: {}", "{}: authors' reply", "Re: {}", "Comment on: {}", "{}-Reply"])
            yield replace(sibling, kind="reply", title=form.format(title), abstract="", doi=rng.choice([paper.doi, ""]))
        case 5:
            yield replace(sibling, kind="letter with the same title", abstract="", authors=fresh.authors)
        case 6:
            rest = " ".join(reversed(other.abstract.split()))
            shared = {"title": " ".join(reversed(other.title.split())), "abstract": rest, "doi": paper.doi}
            yield replace(sibling, kind="shared DOI", pmid="", **shared)
        case 7:
            early = {"year": paper.year - rng.randint(0, 2), "journal": fresh.journal, "volume": rng.randint(60, 160)}
            abstract = " ".join(rng.sample(sentences, len(sentences) // 2) + re.split(r"(?<=\.) ", other.abstract)[:4])
            yield replace(sibling, kind="meeting abstract", pmid="", abstract=abstract, **early)
        case 8:
            yield replace(fresh, kind="generic title", title=rng.choice(GENERIC_TITLES), abstract="")
        case 9:
            later = {"year": paper.year + 3, "volume": paper.volume + 3}
            yield replace(sibling, kind="update", **later)
        case 10:
            yield replace(sibling, kind="follow-up", title=f"{title}: five-year follow-up.", abstract="")
    yield paper


def ascii_only(text: str) -> str:
    text = re.sub("[α-ω]", lambda found: unicodedata.name(found[0]).split()[-1].lower(), text)
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def with_slips(paper: Paper, rng: random.Random) -> Paper:
    """What goes missing or wrong on the way through databases and reference managers."""
    title, abstract = paper.title, paper.abstract
    slip = rng.randrange(40)
    if slip == 0 and len(title) > 60:
        at = rng.randrange(len(title))
        title = title[:at] + title[at + 1 :]
    elif slip == 1 and len(title) > 100:
        title = title[:90] + "..."
    elif slip == 2:
        title = f"[{title.rstrip('.')}]. [German]"
    elif slip == 3:
        title, abstract = (text.replace("tumor", "tumour").replace("emia", "aemia") for text in (title, abstract))
    elif slip == 4:
        abstract = " ".join(abstract.split()[:100]) + " (ABSTRACT TRUNCATED)"
    elif slip == 5:
        title = title.replace("alpha", "α").replace("beta", "β").replace("-", "‐")
    elif slip == 6 and paper.kind == "paper" and "Part" not in title and title.find(": ") > 40:
        title = title.partition(": ")[0]
    if rng.random() < 0.12 or not abstract:
        abstract = rng.choice(["", "", "NA", "[No abstract available]"])
    paper = replace(paper, title=title, abstract=abstract, doi=paper.doi if rng.random() < 0.75 else "")
    if rng.random() < 0.08:  # published online first
        paper = replace(paper, year=paper.year - 1, volume=0, page=0)
    return paper


def ris(**fields: object) -> str:
    lines = [(tag, one) for tag, value in fields.items() for one in (value if isinstance(value, list) else [value])]
    return "TY  - JOUR\n" + "".join(f"{tag}  - {value}\n" for tag, value in lines if value) + "ER  - \n\n"


def names(paper: Paper, form: str) -> list[str]:
    return [form.format(surname=surname, given=given, initial=given[0]) for surname, given in paper.authors]


def unlabelled(abstract: str) -> str:
    return re.sub(r"\b[A-Z][A-Z ]{4,}: ", "", abstract)


def then(abstract: str, ending: str) -> str:
    return f"{abstract} {ending}" if len(abstract) > 30 else abstract


def pubmed(p: Paper) -> str:
    fields = [("PMID", p.pmid), ("VI", p.volume), ("DP", p.year), ("TI", p.title), ("PG", p.page), ("AB", p.abstract)]
    fields += [("LID", p.doi and f"{p.doi} [doi]"), ("TA", p.journal[1])]
    fields += [("FAU", name) for name in names(p, "{surname}, {given}")]
    return "".join(f"{tag:4}- {value}\n" for tag, value in fields if value) + "\n"


def embase(p: Paper) -> str:
    abstract = re.sub(r"\b[A-Z][A-Z ]{4,}: ", lambda label: label[0].title(), p.abstract)
    abstract = re.sub(r"(?<=[A-Z])(\d)\b", r"<inf>\1</inf>", html.escape(abstract, quote=False))
    text = {"T1": p.title.rstrip("."), "N2": then(abstract, f"© {p.year} Elsevier Ltd.")}
    place = {"Y1": p.year, "VL": p.volume, "SP": p.page, "JF": p.journal[0], "DO": p.doi}
    return ris(DB="Embase", C5=p.pmid if p.page % 3 == 0 else "", A1=names(p, "{surname}, {initial}."), **text, **place)


def web_of_science(p: Paper) -> str:
    title = ascii_only(p.title).rstrip(".").replace("-", " ")
    text = {"TI": title.upper() if p.year < 2010 else title.title(), "AB": unlabelled(ascii_only(p.abstract))}
    place = {"PY": p.year, "VL": p.volume, "SP": p.page, "T2": p.journal[0].upper(), "DO": p.doi.upper()}
    return ris(AU=[ascii_only(name) for name in names(p, "{surname}, {initial}")], **text, **place)


def ebsco(p: Paper) -> str:
    legal = f"[ABSTRACT FROM AUTHOR] Copyright of {p.journal[0]} is the property of its publisher."
    place = {"Y1": f"{p.year}/04/03/", "VL": p.volume, "SP": p.page, "JO": p.journal[0], "L3": p.doi}
    return ris(AU=names(p, "{surname}, {given}"), T1=p.title, AB=then(p.abstract, legal), DB="aph", **place)


def google_scholar(p: Paper) -> str:
    place = {"Y1": p.year, "VL": p.volume, "SP": p.page, "JO": p.journal[0]}
    return ris(T1=p.title.rstrip("."), A1=names(p, "{surname}, {given}"), **place)


def scopus(p: Paper) -> dict[str, object]:
    title = f"{p.title.rstrip('.')}; [Titre de l'article]" if p.page % 25 == 1 else p.title.rstrip(".")
    text = {"Title": title, "Abstract": then(p.abstract, f"© {p.year}, The Author(s).")}
    place = {"Year": p.year, "Source title": p.journal[0], "Volume": p.volume or "", "Page start": p.page or ""}
    ids = {"DOI": p.doi, "PubMed ID": p.pmid if p.page % 2 else ""}
    return {"Authors": "; ".join(names(p, "{surname} {initial}.")), **text, **place, **ids}


def openalex(p: Paper) -> dict[str, object]:
    text = {"title": p.title.rstrip("."), "abstract": p.abstract and f"Abstract {unlabelled(p.abstract)}"}
    authors = {"authorships.author.display_name": "|".join(names(p, "{given} {surname}"))}
    place = {"primary_location.source.display_name": p.journal[0], "biblio.volume": p.volume or ""}
    return {"doi": p.doi and f"https://doi.org/{p.doi}", "publication_year": p.year, **text, **authors, **place}


def screening_sheet(p: Paper) -> dict[str, object]:
    authors = " and ".join(names(p, "{surname}, {initial}."))
    return {"title": p.title, "abstract": p.abstract, "authors": authors, "year": p.year, "journal": p.journal[1]}


DATABASES: dict[str, Callable[[Paper], str | dict[str, object]]] = {
    "pubmed.nbib": pubmed,
    "embase.ris": embase,
    "wos.ris": web_of_science,
    "ebsco.ris": ebsco,
    "scholar.ris": google_scholar,
    "scopus.csv": scopus,
    "openalex.csv": openalex,
    "sheet.csv": screening_sheet,
}


def write_exports(papers: list[Paper], folder: Path, rng: random.Random) -> dict[str, int]:
    """Put each paper in one to four databases. Returns which paper each record is, by its source."""
    held: dict[str, list[int]] = defaultdict(list)
    for number, paper in enumerate(papers):
        databases = [name for name in DATABASES if paper.pmid or name != "pubmed.nbib"]
        for name in rng.sample(databases, rng.choice([1, 2, 2, 3, 4])):
            held[name].append(number)
    for name, numbers in held.items():
        rng.shuffle(numbers)
        records = [DATABASES[name](with_slips(papers[number], rng)) for number in numbers]
        with open(folder / name, "w", encoding="utf-8", newline="") as file:
            if name.endswith(".csv"):
                writer = csv.DictWriter(file, list(records[0]))
                writer.writeheader()
                writer.writerows(records)
            else:
                file.writelines(records)
    return {f"{folder / name}, record {at}": number for name in held for at, number in enumerate(held[name], 1)}


def measure(split: str, show: int) -> None:
    rng = random.Random(split)
    sources = list(read_documents(Path(os.environ["BIOMEDQA_DATA"]) / "pubtator" / f"{split}.pubtator.gz"))
    papers = [
        paper
        for source, other in zip(sources, sources[1:] + sources[:1], strict=True)
        for paper in look_alikes(invent("paper", source.title, source.abstract, rng), source, other, rng)
    ]
    with tempfile.TemporaryDirectory() as folder:
        truth = write_exports(papers, Path(folder), rng)
        library = read_library(folder)
    groups = defaultdict(list)
    for one in library.merged:
        groups[one.paper_id].append(one)
    # A merged paper stands for the paper that most of its records are.
    owners = {name: Counter(truth[one.source] for one in group).most_common(1)[0][0] for name, group in groups.items()}
    alone = truth.keys() - {one.source for one in library.merged}
    kept = Counter([*owners.values(), *(truth[source] for source in alone)])
    lost = [number for number in range(len(papers)) if not kept[number]]
    repeated = sum(copies > 1 for copies in Counter(truth.values()).values())
    twice = [number for number, copies in kept.items() if copies > 1]
    strays = [one for one in library.merged if truth[one.source] != owners[one.paper_id]]
    alike = sum(paper.kind != "paper" for paper in papers)
    print(f"{split}: {len(truth):,} records of {len(papers):,} papers, of which {alike:,} resemble another")
    print(f"lost: {len(lost)} ({len(lost) / len(papers):.2%})", dict(Counter(papers[at].kind for at in lost)))
    print(f"kept twice: {len(twice)} ({len(twice) / repeated:.2%} of the {repeated:,} with several records)")
    print(f"records merged into the wrong paper: {len(strays)} ({len(strays) / len(truth):.2%})")
    for one in strays[:show]:
        print("wrongly merged:", *(f"\n  {other.reason}: {other.record.title}" for other in groups[one.paper_id]))
    for number in twice[:show]:
        print("kept twice:", papers[number].title)


def cost() -> None:
    """Time a record should stay level as the set grows, even when all records share a title and a DOI."""
    rng = random.Random(0)
    words = [f"{rng.getrandbits(24):x}" for _ in range(5000)]
    for shared in (False, True):
        for size in (2_000, 8_000, 32_000):
            records = []
            for number in range(size):
                title = "Abstracts of the annual meeting" if shared else " ".join(rng.choices(words, k=10))
                doi = "10.5555/meeting" if shared else ""
                records.append(Document(f"a:{number}", title, " ".join(rng.choices(words, k=200)), doi=doi))
            start = time.process_time()
            papers = len(merge_documents(records * 2).documents)
            each = (time.process_time() - start) / size / 2 * 1000
            print(
                f"{2 * size:,} records, {'one title and DOI' if shared else 'all distinct'}: {papers:,} papers", end=""
            )
            print(f", {each:.2f} ms a record")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", nargs="?", default="val", choices=("val", "test"))
    parser.add_argument("--show", type=int, default=0, metavar="N", help="print N errors of each kind")
    parser.add_argument("--cost", action="store_true", help="time merging instead")
    args = parser.parse_args()
    cost() if args.cost else measure(args.split, args.show)
