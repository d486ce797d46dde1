"""Reading corrections from the page's file or from an edited spreadsheet, and comparing two people's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, dropwhile

from pydantic import ValidationError

from ..exports.comparison import bare_title
from ..exports.spreadsheets import read_sheets
from ..files import PathLike, open_text, read_json, suffix
from ..tables import column_key, find_header, header_score, read_cells
from .corrections import FORMAT, VERSION, Correction, Corrections, PaperKey
from .sheet import KEY_HEADERS, read_sheet

_SHEETS = (".xlsx", ".xlsm", ".csv", ".tsv")


def is_corrections(path: PathLike) -> bool:
    if suffix(path) != ".json":
        # A table that holds the papers' text is labelled rows.
        return suffix(path) in _SHEETS and (suffix(path) == ".xlsx" or not find_header(path, ("text", "context")))
    with open_text(path) as file:
        return FORMAT in file.read()


def _from_json(path: PathLike) -> Corrections:
    saved = read_json(path)
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise ValueError(f'{path} is no corrections file. Save one with "Save corrections" on the table\'s page.')
    if saved.get("version") != VERSION:
        raise ValueError(f"{path} holds corrections of version {saved.get('version')}. Upgrade biomedqa to open it.")
    return Corrections.model_validate(saved)


def _table(path: PathLike) -> Iterator[list[str]]:
    """The rows from the header on, of the first sheet that names its papers."""
    if suffix(path) in (".csv", ".tsv"):
        header = find_header(path, KEY_HEADERS)
        tables = [read_cells(path, *header)] if header else []
    else:
        tables = (dropwhile(lambda row: not header_score(row, KEY_HEADERS), rows) for rows in read_sheets(path))  # type: ignore[assignment]
    for rows in tables:
        if first := next(rows, None):
            yield from chain([first], rows)
            return
    raise ValueError(f"{path}: needs a column named PMID, DOI or Title, to tell which paper each row is about")


def read_corrections(path: PathLike) -> Corrections:
    if suffix(path) not in (".json", *_SHEETS):
        raise ValueError(f"{path}: corrections are the page's .json file, or the table as .xlsx or .csv")
    try:
        return _from_json(path) if suffix(path) == ".json" else read_sheet(_table(path), path)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{path}: {'.'.join(map(str, fault['loc']))} is damaged: {fault['msg']}") from None


def may_be_one(ours: PaperKey, theirs: PaperKey) -> bool:
    """Whether no identifier tells two papers apart, and one of them, or the title, joins them."""
    if ours.pmid and theirs.pmid:
        return ours.pmid == theirs.pmid
    titles = bare_title(ours.title), bare_title(theirs.title)
    if ours.doi and theirs.doi:
        # A meeting's abstracts share a DOI.
        words, others = (set(title.split()) for title in titles)
        return ours.doi == theirs.doi and len(words & others) >= 0.7 * min(len(words), len(others))
    return titles[0] == titles[1] != ""


def lookup_keys(paper: PaperKey) -> list[str]:
    return list(filter(None, (paper.pmid, paper.doi, bare_title(paper.title))))


def same_answer(ours: Correction, theirs: Correction) -> bool:
    """Letter case, spacing and the order of a list's items aside."""
    first, second = ({" ".join(item.split()).casefold() for item in one.answer.split(";")} for one in (ours, theirs))
    return first == second


def shared_cells(ours: Corrections, theirs: Corrections) -> Iterator[tuple[Correction, Correction]]:
    """Each cell that both people reviewed."""
    by_key: dict[tuple[str, str], list[Correction]] = defaultdict(list)
    for cell in theirs.cells:
        for key in lookup_keys(cell.paper):
            by_key[key, column_key(cell.column)].append(cell)
    for cell in ours.cells:
        others = (other for key in lookup_keys(cell.paper) for other in by_key[key, column_key(cell.column)])
        yield from ((cell, other) for other in dict.fromkeys(others) if may_be_one(cell.paper, other.paper))


def read_together(paths: Sequence[PathLike]) -> Corrections:
    """Several people's files as one. Where they disagree, neither may overwrite the other, so it is refused."""
    files = {str(path): read_corrections(path) for path in paths}
    for (first, ours), (second, theirs) in combinations(files.items(), 2):
        if number := sum(not same_answer(*pair) for pair in shared_cells(ours, theirs)):
            raise ValueError(
                f"{first} and {second} disagree on {number:,} of their cells. List those with: biomedqa compare"
            )
    columns = {column_key(column.name): column for one in reversed(files.values()) for column in one.columns}
    return Corrections(
        columns=tuple(columns.values()), cells=tuple(cell for one in files.values() for cell in one.cells)
    )
