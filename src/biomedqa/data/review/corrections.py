"""The corrections file: the cells of an evidence table that a person accepted, corrected or cleared."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

FORMAT, VERSION = "biomedqa-corrections", 1
NOT_REPORTED: Literal["not reported"] = "not reported"
NO_TEXT: Literal["no text to read"] = "no text to read"
UNREAD: Literal["no usable reply"] = "no usable reply"
Review = Literal["", "accepted", "corrected", "cleared"]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class PaperKey(_Record):
    pmid: str = ""
    doi: str = ""
    title: str = ""
    year: str = ""

    def __str__(self) -> str:
        return self.pmid or self.doi or self.title[:60]


class Quote(_Record):
    """A cell's place in its paper, by words and not by offsets, which a new export would move."""

    text: str = ""
    sentence: str = ""


class Correction(_Record):
    paper: PaperKey
    column: str
    review: Literal["accepted", "corrected", "cleared"]
    answer: str = ""  # "" says that the paper does not report it
    quotes: tuple[Quote, ...] = ()


class ColumnRecord(_Record):
    name: str
    question: str
    kind: str = "text"
    choices: tuple[str, ...] = ()
    field: str = ""  # the trained field that filled it, if any


class Corrections(_Record):
    columns: tuple[ColumnRecord, ...] = ()
    cells: tuple[Correction, ...] = ()

    def as_json(self) -> dict[str, JsonValue]:
        return {"format": FORMAT, "version": VERSION, **self.model_dump(mode="json")}
