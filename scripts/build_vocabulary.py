"""Write the shipped vocabulary of other names. src/biomedqa/search/vocabulary/README.md says where the inputs are.

python scripts/build_vocabulary.py DRUG_TABLES_FOLDER org.Hs.eg.sqlite ENGLISH_WORDS
"""

import csv
import re
import sqlite3
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from biomedqa.data.files import atomic_write
from biomedqa.modeling.text import stem
from biomedqa.search.names import MOST_WORDS, VOCABULARY, name_key

Groups = dict[str, list[str]]  # each thing's names, by its main one

FEWEST_PAPERS = 15  # that NCBI links to a gene
WELL_KNOWN = 200  # papers; below this, an alias made of letters is more often a disease or a method
_PLAIN = re.compile(rf"[A-Za-z][A-Za-z0-9-]*(?: [A-Za-z0-9-]+){{0,{MOST_WORDS - 2}}}")
_BRAND = re.compile(r"[A-Za-z]{5,}(?: [Aa]cid)?|[A-Z]{2,4}[- ]?\d{3,}")  # or a code from its development
# DrugBank also gives each generic name in Latin, Spanish and French.
_FOREIGN_ENDING = re.compile(r"(?:um|o|a|e)$")
# It lists foods, metals and amino acids too, which a question may name in passing. Drugs' names end in set ways.
_DRUG_ENDING = re.compile(
    r"\w{3}(?:ib|mab|vir|stat|statin|pril|sartan|olol|azole|[cx]acin|mycin|cillin|cycline|platin|taxel|parin|xaban|tide"
    r"|cept|gliptin|flozin|mod|mide|pine|pam|tine|done|sone|sen|siran|tant|pant|cel|imus|prost|triptan|setron)$"
)


def drugs(folder: Path, english: set[str]) -> Groups:
    groups: Groups = defaultdict(list)
    main_of: dict[str, str] = {}
    for table in ("drugs_dictionary_mesh.csv", "drugs_dictionary_wikipedia.csv", "drugbank vocabulary.csv"):
        with open(folder / table, encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                # One table's paracetamol is another's acetaminophen.
                generic = main_of.get(row["Common name"].lower(), row["Common name"].lower())
                is_drug = "drugbank" not in table or generic in groups or _DRUG_ENDING.search(generic)
                if not is_drug or not _PLAIN.fullmatch(generic) or len(generic) < 5:
                    continue
                others = [name for name in map(str.strip, row["Synonyms"].split("|")) if _BRAND.fullmatch(name)]
                groups[generic] += [
                    name
                    for name in others
                    if (len(name) > 9 or stem(name.lower()) not in english)
                    and _FOREIGN_ENDING.sub("", name.lower()) not in generic
                ]
                if "mesh" in table:
                    main_of |= {name.lower(): generic for name in groups[generic] if name.lower() not in groups}
    return groups


def genes(database: Path, english: set[str]) -> tuple[Groups, Counter[str]]:
    """Each gene's names, and how many papers it has."""
    query = """SELECT symbol, gene_name, alias_symbol, papers FROM gene_info JOIN alias USING (_id)
        JOIN genetype USING (_id) JOIN (SELECT _id, count(*) AS papers FROM pubmed GROUP BY _id) USING (_id)
        WHERE gene_type = 'protein-coding' AND papers >= ?"""
    groups: Groups = defaultdict(list)
    counts: Counter[str] = Counter()
    connection = sqlite3.connect(database)
    symbols = {symbol for (symbol,) in connection.execute("SELECT symbol FROM gene_info")}
    for symbol, long_name, alias, papers in connection.execute(query, [FEWEST_PAPERS]):
        doubtful = name_key(alias).isalpha() and (papers < WELL_KNOWN or alias.lower() in english)
        doubtful |= alias != symbol and alias in symbols
        groups[symbol] += filter(_PLAIN.fullmatch, [long_name] if doubtful else [long_name, alias])
        counts[symbol] = papers
    return groups, counts


def _is_short(name: str) -> bool:
    """Three letters are as likely a disease or a test, as with PAH and CAD."""
    return len(key := name_key(name)) < 3 or len(key) == 3 and key.isalpha()


def lines(groups: Groups, papers: Counter[str]) -> Iterator[str]:
    """A name that several things share stays with the one whose main name it is, or that is far better known."""
    claims: dict[str, Counter[str]] = defaultdict(Counter)
    for main, names in groups.items():
        for name in names:
            # The best-known alias is mostly the one that people write with a hyphen, as in PD-1.
            weight = (papers[main] + 1) * (20 if "-" in name else 1)
            claims[name_key(name)][main] = max(weight, claims[name_key(name)][main])
    owners = {}
    for key, claim in claims.items():
        (first, most), (_, second) = [*claim.most_common(2), ("", 0)][:2]
        owners[key] = first if most >= 5 * second else ""
    owners |= {name_key(main): main for main in groups}
    for main, names in sorted(groups.items()):
        if own := [name for name in (main, *names) if owners[name_key(name)] == main and not _is_short(name)]:
            yield ";".join({name_key(name): name for name in sorted(own, key=lambda name: "-" in name)}.values())


def write(name: str, rows: Iterable[str]) -> None:
    with atomic_write(VOCABULARY / name, newline="\n") as file:
        file.write("\n".join(rows))


folder, database, word_list = map(Path, sys.argv[1:])
everyday = {word for word in word_list.read_text().split() if word.islower()}
write("drugs.txt.gz", lines(drugs(folder, set(map(stem, everyday))), Counter()))
write("genes.txt.gz", lines(*genes(database, everyday)))
