"""What every pipeline shares: checking items, batching them by size, and streaming."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, Protocol, TypeVar

import torch
from transformers import Pipeline, PreTrainedModel, ProcessorMixin
from transformers.utils import ModelOutput

# Each model's file declares the keys of its answers.
Answer = dict[str, Any]
Given = TypeVar("Given")
Made = TypeVar("Made")
# Bounds the memory of one batch, whatever `batch_size` is.
_BATCH_TOKENS = {"cpu": 8192}
_ACCELERATOR_BATCH_TOKENS = 65536
_HALVES = {"bf16": torch.bfloat16, "fp16": torch.float16}
_PRECISIONS = ("auto", "fp32", "int8", *_HALVES)


class Encoded(Protocol):
    """A tokenised question."""

    @property
    def windows(self) -> Sequence[Sized]: ...


class ReaderPipeline(Pipeline):
    """One item, as a dict or as keywords, gives one answer. A list or columns give a list. Anything else streams."""

    task_name: ClassVar[str] = ""
    # Keywords that go to the processor's `decode`. Any other keyword must be one of `field_names`.
    option_names: ClassVar[tuple[str, ...]] = ()
    field_names: ClassVar[tuple[str, ...]] = ("question", "context")
    # Also between the processes' exchanges. Fixed chunks give the same batches, and so scores, at any process count.
    items_between_saves: ClassVar[int] = 64
    # The installed package puts its faster CPU back end here. It is entered for each batch.
    speed_up: ClassVar[Callable[["ReaderPipeline"], AbstractContextManager[object]]] = nullcontext

    # The model brings its own processor.
    _load_processor = False
    _load_tokenizer = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False

    def __init__(
        self, model: PreTrainedModel, processor: ProcessorMixin | None = None, precision: str = "auto", **kwargs: Any
    ) -> None:
        if precision not in _PRECISIONS:
            raise ValueError(f"precision must be one of {', '.join(_PRECISIONS)}, not {precision!r}.")
        self.precision, self.autocast_dtype = precision, _HALVES.get(precision)
        model = self.check_model(model)
        processor = processor or model.processor
        if processor is None:
            raise ValueError("This checkpoint has no processor. Save it again from the model that was trained.")
        self.default_batch_size = kwargs.get("batch_size") or 64
        self.default_options = {name: kwargs[name] for name in self.option_names if name in kwargs}
        kwargs.setdefault("task", self.task_name)
        super().__init__(model=model, processor=processor, **kwargs)
        if precision == "int8" and (self.device.type != "cpu" or type(self).speed_up is nullcontext):
            raise ValueError('precision="int8" is for a CPU, and needs the biomedqa package: `import biomedqa` first.')

    def check_model(self, model: PreTrainedModel) -> PreTrainedModel:
        task = getattr(model.config, "task", None)
        if task and task != self.task_name:
            raise ValueError(f"This checkpoint is for {task}, not {self.task_name}. Use pipeline({task!r}, model=...).")
        if not task or not model.config.trained:
            raise ValueError(
                f"This checkpoint has no trained {self.task_name} head, so its answers would be random. Train one with "
                "`biomedqa train --recipe NAME --encoder CHECKPOINT`, or leave the model out to use the starter."
            )
        return model

    def _sanitize_parameters(self, **options: object) -> tuple[dict[str, object], ...]:
        # transformers.pipeline() hands on what it used to find the model.
        options.pop("local_files_only", None)
        for name in options:
            if name not in self.option_names:
                known = ", ".join((*self.field_names, *self.option_names, "batch_size"))
                raise ValueError(f"{self.task_name} takes no {name!r}. It takes: {known}.")
        return {}, {}, options

    def __call__(self, inputs: Any = None, *, batch_size: int | None = None, **kwargs: Any) -> Any:
        fields = {name: kwargs.pop(name) for name in self.field_names if name in kwargs}
        if inputs is None or isinstance(inputs, Mapping | str):
            given = self._with_fields(fields, {} if inputs is None else inputs)
            if not isinstance(given, Mapping):
                raise ValueError(f"Give a dict, a list of dicts, or these keywords: {', '.join(self.field_names)}.")
            if (inputs := self.processor.as_items(given)) is None:
                return next(self.stream([given], batch_size, **kwargs))
        elif isinstance(inputs, list | tuple):
            inputs = [self._with_fields(fields, item) for item in inputs]
        else:
            inputs = (self._with_fields(fields, item) for item in self._entries(inputs))
        if not isinstance(inputs, list | tuple):
            return self.stream(inputs, batch_size, **kwargs)
        # A bad item late in a list should not cost the work on those before it.
        questions = [_attempt(index, self._read, item) for index, item in enumerate(inputs)]
        for question in questions:
            _raised(question)
        return list(map(_raised, self._answer(questions, batch_size, kwargs)))

    def _entries(self, inputs: Any) -> Iterable[object]:
        if hasattr(inputs, "iterrows"):
            return inputs.to_dict("records")
        if isinstance(inputs, Iterable):
            return inputs
        if not isinstance(inputs, torch.utils.data.Dataset):
            raise ValueError(f"Give a dict, a list of dicts, or these keywords: {', '.join(self.field_names)}.")
        return (inputs[index] for index in range(len(inputs)))  # type: ignore[arg-type]

    def _with_fields(self, fields: Mapping[str, object], item: object) -> object:
        """Keywords hold for every item. A bare text is the question or the context, whichever they leave out."""
        if isinstance(item, str):
            lacking = [name for name in ("question", "context") if name in self.field_names and name not in fields]
            return {**fields, lacking[0]: item} if len(lacking) == 1 else item
        if isinstance(item, Mapping) and item.keys() == {"text", "text_pair"}:  # from a KeyPairDataset
            item = {"question": item["text"], "context": item["text_pair"]}
        return {**fields, **item} if isinstance(item, Mapping) else item

    def stream(
        self, items: Iterable[object], batch_size: int | None = None, keep_going: bool = False, **options: object
    ) -> Iterator[Answer | ValueError]:
        """Answers in order. With `keep_going`, a bad item yields its ValueError in place of an answer."""
        questions = (_attempt(index, self._read, item) for index, item in enumerate(items))
        answers = self._answer(questions, batch_size, options)
        return answers if keep_going else map(_raised, answers)

    def _read(self, item: object) -> object:
        if not isinstance(item, Mapping):
            raise ValueError(f"expected a dict with {', '.join(self.field_names)}, not {type(item).__name__}.")
        return self.processor.read(item)

    def _answer(
        self, questions: Iterable[object], batch_size: int | None, options: dict[str, object]
    ) -> Iterator[Answer | ValueError]:
        options = self.default_options | self._sanitize_parameters(**options)[2]
        encoded = (_attempt(index, self.preprocess, question) for index, question in enumerate(questions))
        batches = self._batches(encoded, batch_size or self.default_batch_size)
        return itertools.chain.from_iterable(self._answer_batch(batch, options) for batch in batches)

    def _batches(
        self, encoded: Iterable[Encoded | ValueError], batch_size: int
    ) -> Iterator[list[Encoded | ValueError]]:
        budget = _BATCH_TOKENS.get(self.device.type, _ACCELERATOR_BATCH_TOKENS)
        batch: list[Encoded | ValueError] = []
        tokens = 0
        for one in encoded:
            size = 0 if isinstance(one, ValueError) else sum(map(len, one.windows))
            if batch and tokens + size > budget:
                yield batch
                batch, tokens = [], 0
            batch.append(one)
            tokens += size
            if len(batch) >= batch_size:
                yield batch
                batch, tokens = [], 0
        if batch:
            yield batch

    def _answer_batch(self, batch: list[Encoded | ValueError], options: dict[str, object]) -> list[Answer | ValueError]:
        good = [one for one in batch if not isinstance(one, ValueError)]
        if not good:
            return [one for one in batch if isinstance(one, ValueError)]
        answers = iter(self.postprocess(self._run(good), **options))
        return [one if isinstance(one, ValueError) else next(answers) for one in batch]

    def _run(self, encoded: Sequence[Encoded]) -> tuple[Sequence[Encoded], ModelOutput]:
        autocast = torch.autocast(self.device.type, self.autocast_dtype) if self.autocast_dtype else nullcontext()
        with autocast, type(self).speed_up(self):
            return encoded, self._forward(encoded)

    def preprocess(self, question: object) -> Encoded:
        return self.processor.encode(question)

    def _forward(self, encoded: Sequence[Encoded]) -> ModelOutput:
        with torch.no_grad():
            inputs = self.ensure_tensor_on_device(**self.processor.collate(encoded))
            output = self.model(**inputs, return_dict=True, output_attentions=False, output_hidden_states=False)
        output = type(output)(**{name: tensor.cpu() for name, tensor in output.items()})
        # Minus infinity is allowed: it marks an unused slot.
        if not all((tensor < torch.inf).all() for tensor in output.values()):
            raise ValueError(
                "The model gave NaN or infinite scores. Its training diverged, or it overflows in half precision: "
                "use an earlier checkpoint, a lower learning rate, or fp32."
            )
        return output

    def postprocess(self, model_outputs: tuple[Sequence[Encoded], ModelOutput], **options: object) -> list[Answer]:
        return self.processor.decode(*model_outputs, **options)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        self.model.save_pretrained(save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> str:
        return self.model.push_to_hub(repo_id, **kwargs)


def _attempt(index: int, step: Callable[[Given], Made], value: Given | ValueError) -> Made | ValueError:
    """The step's result, or its ValueError with the item's index. An earlier error passes through."""
    if isinstance(value, ValueError):
        return value
    try:
        return step(value)
    except ValueError as error:
        named = ValueError(f"Item {index}: {error}")
        named.__cause__ = error
        return named


def _raised(value: Made | ValueError) -> Made:
    if isinstance(value, ValueError):
        raise value
    return value
