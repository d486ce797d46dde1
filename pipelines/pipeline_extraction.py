"""The extraction pipeline."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, ClassVar

from .pipeline_base import Answer, ReaderPipeline

# Takes the pipeline, a column and each item's passages, and gives each item's cell.
OtherReader = Callable[["ExtractionPipeline", str, Sequence[Sequence[str]]], list[Answer | None]]


class ExtractionPipeline(ReaderPipeline):
    """Fills a table's row from a paper.

    `pipe(context=abstract, columns=["sample_size", "Which scale measured pain?"])` gives a cell for each column, or
    None where the paper does not say. A cell has `answer`, `score` and `evidence`, the trained `field` that filled it,
    and all of its `answers`. A column is a field's name or a question. With no `columns`, every field is given.
    A list as `context` is a list of papers, and gives a row for each.
    """

    task_name = "extraction"
    field_names: ClassVar[tuple[str, ...]] = ("context", "columns")
    option_names = ("threshold",)
    # The installed package puts here what answers a question that is no trained field.
    other_reader: ClassVar[OtherReader | None] = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._fields: dict[str, str | None] = {}

    def field_of(self, column: str) -> str | None:
        """The trained field that a column names or asks for, if there is one."""
        if column not in self._fields:
            config, key = self.model.config, _key(column)
            named = {_key(text): name for text, name in config.known_questions.items()}
            named |= {_key(name): name for name in config.question_classes if name}
            self._fields[column] = named[key] if key in named else self.match([column])[0]
        return self._fields[column]

    def match(self, questions: Sequence[str]) -> list[str | None]:
        """The field that the model takes each question to ask for."""
        encoded = [self.preprocess(self.processor.read({"question": question})) for question in questions]
        return [answer["field"] for answer in self.postprocess(self._run(encoded))]

    def _read(self, item: object) -> object:
        columns = item.get("columns") if isinstance(item, Mapping) else None
        if columns is not None and not (
            isinstance(columns, list | tuple) and all(isinstance(one, str) and one.strip() for one in columns)
        ):
            raise ValueError("'columns' must be a list of fields' names or questions.")
        if isinstance(item, Mapping):
            item = {name: value for name, value in item.items() if name == "context"}
        return super()._read(item), columns

    def _answer(
        self, questions: Iterable[Any], batch_size: int | None, options: dict[str, object]
    ) -> Iterator[Answer | ValueError]:
        self._sanitize_parameters(**options)
        trained = self.model.config.field_names
        questions = iter(questions)
        while chunk := list(islice(questions, batch_size or self.default_batch_size)):
            papers = (one if isinstance(one, ValueError) else one[0] for one in chunk)
            rows = list(super()._answer(papers, batch_size, options))
            wanted = {at: chunk[at][1] for at, row in enumerate(rows) if isinstance(row, dict) and chunk[at][1]}
            others = {}
            for column in dict.fromkeys(
                one for columns in wanted.values() for one in columns if self.field_of(one) not in trained
            ):
                asking = [at for at, columns in wanted.items() if column in columns]
                cells = self._other_cells(column, [chunk[at][0][0] for at in asking])
                others[column] = dict(zip(asking, cells, strict=True))
            for at, row in enumerate(rows):
                if isinstance(row, dict) and at in wanted:
                    row = {
                        one: others[one][at] if one in others else row[str(self.field_of(one))] for one in wanted[at]
                    }
                yield row

    def _other_cells(self, column: str, papers: Sequence[Sequence[str]]) -> list[Answer | None]:
        if (reader := type(self).other_reader) is None:
            raise ValueError(
                f"{column!r} is none of this model's fields: {', '.join(self.model.config.field_names)}. "
                "Other questions need the biomedqa package: install it, and `import biomedqa` first."
            )
        return reader(self, column, papers)


def _key(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()
