"""A language model in a pipeline's place. Only answers whose quotation is in the text get through."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..modeling.cloze_questions import ClozeQuestion, read_cloze
from ..modeling.fields import Evidence, Item, passages_field, text_field
from ..modeling.text import Span, find_whole, spelling_key
from ..pipelines.pipeline_base import Answer, ReaderPipeline
from .chat import CutOff, Messages, UnusableReply, open_chat
from .prompts import TASKS, Claim, messages, read_reply

logger = logging.getLogger(__name__)

# A language model gives no chance of being right. Every answer gets this one, which a table marks as doubtful.
SCORE = 0.6
_REPLY_TOKENS = 400
_FEWEST_QUOTED_WORDS = 3


class _Quoted(NamedTuple):
    answer: str
    passage: int
    span: Span

    def evidence(self, span: Span | None = None) -> Evidence:
        start, end = span or self.span
        return {"passage": self.passage, "start": start, "end": end, "score": SCORE}


def _located(claim: Claim, passages: Sequence[str]) -> _Quoted | None:
    """The quotation must be there letter for letter. Only the white space between its words may differ."""
    words = claim.quote.split()
    pattern = re.compile(r"(?<!\w)" + r"\s+".join(map(re.escape, words)) + r"(?!\w)")
    for number, passage in enumerate(passages):
        if len(words) >= min(_FEWEST_QUOTED_WORDS, len(passage.split())) and (found := pattern.search(passage)):
            return _Quoted(claim.answer.strip(), number, found.span())
    return None


class LanguageReader(ReaderPipeline):
    """It takes the items of its task's pipeline, and gives results of the same form. `counts` tells what was lost."""

    items_between_saves = 1

    def __init__(self, name: str, task: str, device: str | None = None) -> None:
        if task not in TASKS:
            raise ValueError(f"A language model can read for {', '.join(TASKS)}, not for {task}.")
        self.name, self.task, self.chat = name, task, open_chat(name, device)
        self.counts: Counter[str] = Counter()

    def __call__(self, inputs: Any = None, *, batch_size: int | None = None, **fields: Any) -> Any:
        """An unusable reply is counted, and gives a result with no answer."""
        if isinstance(inputs, Mapping | None):
            return self([{**fields, **(inputs or {})}])[0]
        results = []
        for item, result in zip(inputs, self.stream(inputs, keep_going=True), strict=True):
            if isinstance(result, ValueError) and not isinstance(result, UnusableReply):
                raise result
            results.append(self._result([], item) if isinstance(result, ValueError) else result)
        return results

    def stream(
        self, items: Iterable[Any], batch_size: int | None = None, keep_going: bool = False, **options: object
    ) -> Iterator[Answer | ValueError]:
        for item in items:
            try:
                yield self._result(self._claims(item), item)
            except ValueError as error:
                self.counts["unusable"] += isinstance(error, UnusableReply)
                if not keep_going:
                    raise
                yield error

    def _claims(self, item: object) -> list[Claim]:
        if not isinstance(item, Mapping):
            raise item if isinstance(item, ValueError) else ValueError(f"expected a dict, not {type(item).__name__}.")
        if self.task != "cloze-qa":
            return self._ask(messages(self.task, text_field(item, "question"), passages_field(item)))
        cloze = read_cloze(item)
        blanked = f"{cloze.question[: cloze.blank[0]]}XXXX{cloze.question[cloze.blank[1] :]}"
        named = [
            f"{one.label} ({one.names[0]})" if cloze.has_identifiers and one.names else one.label
            for one in cloze.candidates
        ]
        return self._ask(messages(self.task, blanked, [cloze.context], named))

    def _ask(self, asked: Messages) -> list[Claim]:
        """A second try must differ from the first, or it would get the same reply."""
        try:
            return read_reply(self.chat(asked, _REPLY_TOKENS))
        except CutOff:
            return read_reply(self.chat(asked, 5 * _REPLY_TOKENS))
        except UnusableReply:
            reminder = asked[-1] | {"content": asked[-1]["content"] + '\nReply with JSON that starts {"answers": ['}
            return read_reply(self.chat([*asked[:-1], reminder], _REPLY_TOKENS))

    def _result(self, claims: Sequence[Claim], item: Item) -> Answer:
        cloze = read_cloze(item) if self.task == "cloze-qa" else None
        passages = [cloze.context] if cloze else passages_field(item)
        quoted = list(dict.fromkeys(filter(None, (_located(claim, passages) for claim in claims))))
        if cloze:
            kept = [entry for one in quoted if (entry := _candidate(one, cloze))]
            none = {"answer": "", "score": 0.0, "start": None, "end": None}
            result = {**(kept or [none])[0], "ranking": kept[:1]}
        elif self.task == "yesno-qa":
            votes = ((one.answer.strip(".").lower(), one.evidence()) for one in quoted)
            kept = [{**where, "answer": vote} for vote, where in votes if vote in ("yes", "no", "maybe")]
            result = {"answer": kept[0]["answer"] if kept else "maybe", "score": SCORE * bool(kept), "evidence": kept}
        elif self.task == "ideal-answer":
            kept = list({(one.passage, one.span): dict(one.evidence()) for one in quoted}.values())
            text = " ".join(passages[one["passage"]][one["start"] : one["end"]] for one in kept)
            result = {"answer": text, "score": SCORE * bool(kept), "generated": False, "evidence": kept}
        else:
            kept = [entry for one in quoted if (entry := _words(one, passages[one.passage]))]
            answers = list({spelling_key(one["answer"]): one for one in kept}.values())
            top = answers[0] if answers else {"answer": "", "score": 0.0}
            result = {"answer": top["answer"], "score": top["score"], "answers": answers}
        self.counts.update(kept=len(kept), dropped=len({(one.answer, one.quote) for one in claims}) - len(kept))
        return result


def _words(quoted: _Quoted, passage: str) -> Answer | None:
    """The answer as its quotation spells it."""
    first, last = quoted.span
    for start, end in find_whole(quoted.answer, passage[first:last]) if quoted.answer else ():
        span = first + start, first + end
        return {"answer": passage[slice(*span)], "score": SCORE, "synonyms": [], "evidence": [quoted.evidence(span)]}
    return None


def _candidate(quoted: _Quoted, cloze: ClozeQuestion) -> Answer | None:
    """The candidate that the answer names, if its quotation mentions it."""
    said = {quoted.answer.casefold(), quoted.answer.partition(" (")[0].casefold()}
    for one in cloze.candidates:
        inside = [span for span in one.spans if quoted.span[0] <= span[0] and span[1] <= quoted.span[1]]
        if inside and said & {name.casefold() for name in (one.label, *one.names)}:
            return {"answer": one.label, "score": SCORE, "start": inside[0][0], "end": inside[0][1]}
    return None


def losses(pipes: Iterable[object]) -> Counter[str]:
    return sum((pipe.counts for pipe in pipes if isinstance(pipe, LanguageReader)), Counter())


def report_losses(pipes: Iterable[object]) -> None:
    if counts := losses(pipes):
        logger.warning(
            "The language model: %d answers kept, %d dropped for want of a quotation, and %d replies unusable.",
            *(counts[name] for name in ("kept", "dropped", "unusable")),
        )
