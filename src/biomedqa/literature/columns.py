"""A table's columns: from a template's file, or from a field's name or a question."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from ..data.files import PathLike, open_text
from ..data.review.sheet import is_reserved
from ..data.tables import column_key

TEMPLATES = Path(__file__).with_name("templates")
TEMPLATE_VERSION = 1
MAX_COLUMNS = 200


class Column(BaseModel):
    """`question` is a trained field's name or a question. With no `kind`, the field or the question's type decides."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, str_min_length=1)

    name: str
    question: str
    kind: Literal["text", "number", "list", "yes/no", "choice"] | None = None
    choices: tuple[str, ...] = ()

    @field_validator("kind", mode="before")
    @classmethod
    def _read_kind(cls, kind: object) -> object:
        return kind if not isinstance(kind, str) else "yes/no" if column_key(kind) == "yesno" else kind.strip().lower()

    @model_validator(mode="after")
    def _has_choices(self) -> Self:
        if (self.kind == "choice") != bool(self.choices):
            raise ValueError("the kind `choice` and a list of `choices` go together")
        if is_reserved(self.name):
            raise ValueError("the table has a column of that name already, so choose another")
        return self


def _column(fields: object) -> Column:
    if isinstance(fields, dict):
        fields = {"question": fields.get("name"), "name": fields.get("question")} | fields
    try:
        return Column.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = " ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")]).replace("Input ", "")
        raise ValueError(f"Column {fields.get('name') if isinstance(fields, dict) else fields!r}: {reason}.") from None


def parse_column(text: str) -> Column:
    """`Name=Question`, or a question or field's name alone. The "n=" inside a question is no name."""
    name, equals, question = text.partition("=")
    is_named = equals and len(name) <= 60 and not re.search(r"\?|\([^)]*$|\s[nNpP] ?$", name)
    return _column({"name": name, "question": question} if is_named else {"name": text})


def read_template(name: PathLike) -> list[Column]:
    """A shipped template by its name, or a YAML file."""
    shipped = {path.stem: path for path in TEMPLATES.glob("*.yaml")}
    if str(name) not in shipped and not Path(name).exists():
        raise ValueError(f"No template or file is called {str(name)!r}. The templates are: {', '.join(shipped)}.")
    with open_text(shipped.get(str(name), name)) as file:
        try:
            # Every value stays text, so that the choices Yes and No, or phase 1, are as they were typed.
            written = yaml.load(file, yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            raise ValueError(f"{name}: not valid YAML: {error}") from None
    if (
        not isinstance(written, dict)
        or not isinstance(written.get("columns"), list)
        or set(written) - {"version", "columns"}
    ):
        raise ValueError(
            f"{name}: a template has `version: 1`, and `columns`: a list, each with a name and a question."
        )
    if written.get("version", str(TEMPLATE_VERSION)) != str(TEMPLATE_VERSION):
        raise ValueError(f"{name} is a template of version {written['version']}. Upgrade biomedqa to open it.")
    try:
        return [parse_column(entry) if isinstance(entry, str) else _column(entry) for entry in written["columns"]]
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def as_columns(given: str | Path | Iterable[str | Column]) -> list[Column]:
    """One text stands for a template. In a list, a text is a column as `parse_column` takes it."""
    if isinstance(given, str | Path):
        given = read_template(given)
    columns = [parse_column(one) if isinstance(one, str) else one for one in given]
    if not 0 < len(columns) <= MAX_COLUMNS:
        raise ValueError(f"A table has from 1 to {MAX_COLUMNS} columns, not {len(columns):,}.")
    keys = [column_key(column.name) for column in columns]
    if repeats := [column.name for column, key in zip(columns, keys, strict=True) if keys.count(key) > 1]:
        raise ValueError(f"Two columns are called {repeats[0]!r}. Give each its own name.")
    return columns
