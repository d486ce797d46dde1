"""Labelled papers for the field extractor, and the one mapping from each corpus's fields to ours."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..modeling.sentences import sentence_spans
from ..modeling.text import Span, find_whole
from .files import PathLike
from .flat_rows import read_flat_rows

# A field that a corpus lacks is unknown there, not absent. PICO-Corpus's "condition" is often a complication of the
# disease, and TrialSieve's drugs and outcomes don't tell arms apart or are loosely drawn, so those are left out.
MAPPING: dict[str, dict[str, tuple[str, ...]]] = {
    "PICO-Corpus": {
        "population": ("eligibility",),
        "age": ("age",),
        "country": ("location",),
        "sample_size": ("total-participants",),
        "intervention": ("intervention",),
        "intervention_size": ("intervention-participants",),
        "comparator": ("control",),
        "comparator_size": ("control-participants",),
        "outcomes": ("outcome", "outcome-Measure"),
    },
    "TrialSieve": {
        "condition": ("Disease/Condition of Interest",),
        "sample_size": ("Sample Size",),
        "dose": ("Dosage",),
        "frequency": ("Intervention Frequency",),
        "duration": ("Intervention Duration",),
        "adverse_events": ("Side Effects",),
    },
    "EBM-NLP": {
        "population": ("population",),
        "intervention": ("intervention",),
        "comparator": ("comparator",),
        "outcomes": ("outcome",),
    },
    "PHEE": {"dose": ("Dosage",), "frequency": ("Freq",), "duration": ("Duration",), "adverse_events": ("Effect",)},
}
# A field that only this corpus has.
_TELLTALE = {"total-participants": "PICO-Corpus", "Sample Size": "TrialSieve", "outcome": "EBM-NLP"}

_HARM = re.compile(r"(?i)adverse|side.?effect|toxicit|tolera|safety|\bgrade|\bS?AEs?\b|complication")
_HARMS_SEEN = re.compile(r"(?i)^(?!.*(?:end ?point|objective|secondary)).*(?:adverse|side.?effect|toxicit|\bgrade)")
_LISTED_HARMS = re.compile(
    r"(?i)\b(?:common|frequent|main|principal|major)\w*\b[^.;]{0,50}?(?:adverse \w+|side.?effects?|toxicit\w+|AEs?)"
    r"[^.;]{0,80}?\b(?:were|was|included?|being):? "
)
_NOT_A_HARM = re.compile(
    r"(?i)adverse|side.?effect|toxicit|tolera|safety|\bS?AEs?\b|surviv|respon|efficac|complica|discontin|\bPFS|\bOS\b"
    r"|time|rate\b|benefit|QoL|quality|pharmacok|biomark|years|defined|dose|\bDI\b"
    r"|group|\barm\b|patients|\bmild|moderate|similar|report|observ|\bin\b|\bwith\b|^\W*(?:grade|\d)[^a-z]*$"
)
_WORD = r"(?!(?:and|or|to|the|in|of|for|either|receiv\w+|were|was|with|versus|vs|an?|into)\b)[\w/+%-]+(?:\.\d+)?"
_ARM_BEFORE = re.compile(
    rf"(?<![\w/+.%-])(?:{_WORD} ){{1,6}}(?:\([^()]{{1,50}}\) )?[(\[](?:[^()]{{1,50}}[;,] )?(?:[nN]\s?=\s?)?$"
)
_ARM_AFTER = re.compile(
    r"(?: (?:patients|women|participants|subjects|cases))?(?: were| was)?(?: random\w+)?(?: assigned| allocated)?"
    rf" (?:to receive|received|treated with|underwent|to|in|for)(?: the| an?)?(?: {_WORD}){{1,5}}"
)
_DESIGN_WORD = (
    r"(?:non-?)?randomi[sz]ed|(?:double|single|triple|assessor)[- ](?:blind|masked|dummy)\w*|(?:\w+-)?controlled"
    r"|placebo|open(?:[- ]label\w*)?|(?:multi|single)-? ?cent(?:er|re|ric)|parallel(?:[- ](?:group|arm))?|cross-? ?over"
    r"|prospective|retrospective|observational|cross-sectional|case-control|cohort|cluster|pragmatic|longitudinal"
    r"|phase [I1-4V/ab-]+|(?:single|two|three)-arm|pilot|non-?inferiority|comparative|population-based"
)
_DESIGN = re.compile(
    rf"(?i)\b(?:{_DESIGN_WORD})(?:(?:,? and |, | |-)(?:{_DESIGN_WORD}|clinical))*"
    r" (?:trial|study|design|analysis|survey)\b"
    r"|\bsystematic review(?: and meta-analysis)?|(?<=\ba )meta-analysis|(?<=\ba )case (?:report|series)"
)
_OTHER_STUDY = re.compile(r"(?i)\b(?:previous|earlier|prior|recent|future|further|larger?|warrant|needed|required)")

_NOT_FIELDS = ("text", "context", "id", "pmid", "doi")

Fields = dict[str, list[Span]]


@dataclass(frozen=True)
class LabelledPaper:
    """`fields` holds the spans of each field that is known for this text, which may be none."""

    text: str
    fields: Fields
    corpus: str = ""


def _phee_spans(node: object, name: str = "") -> Iterator[tuple[str, Span]]:
    """PHEE nests its events, and an argument may come in several pieces."""
    if isinstance(node, dict):
        for texts, starts in zip(node.get("text", ()), node.get("start", ()), strict=True):
            yield name, (min(starts), max(start + len(text) for start, text in zip(starts, texts, strict=True)))
        for key, child in node.items():
            if key != "Effect" or node.get("event_type") == "Adverse_event":
                yield from _phee_spans(child, key)
    elif isinstance(node, list):
        for child in node:
            yield from _phee_spans(child, name)


def _found(name: str, cell: object, text: str) -> list[Span]:
    """Where a cell's words stand in the text. A blank cell says that the paper does not report the field."""
    values = cell if isinstance(cell, list) else [] if cell is None else str(cell).split(";")
    spans = []
    for value in filter(None, (str(value).strip() for value in values)):
        # pandas writes 225 as 225.0 in a column that has blanks.
        if not (places := list(find_whole(value, text)) or list(find_whole(value.removesuffix(".0"), text))):
            raise ValueError(f"its {name}, {value!r}, is not in its text")
        spans += places[:1]
    return spans


def _raw(row: Mapping[str, Any]) -> tuple[str, Fields]:
    is_phee = "annotations" in row
    text, fields = row["text" if "text" in row else "context"], Fields()
    if not is_phee and "spans" not in row:
        return text, {name: _found(name, cell, text) for name, cell in row.items() if name not in _NOT_FIELDS}
    spans = _phee_spans(row["annotations"]) if is_phee else ((s["field"], (s["start"], s["end"])) for s in row["spans"])
    for name, (start, end) in spans:
        if not 0 <= start < end <= len(text):
            raise ValueError(f"its span {start} to {end} is not in its text")
        fields.setdefault(name, []).append((start, end))
    return text, fields


def _mapped(text: str, raw: Fields, corpus: str) -> Fields:
    fields = {ours: [span for name in theirs for span in raw.get(name, ())] for ours, theirs in MAPPING[corpus].items()}
    if corpus == "TrialSieve":
        # It marks a dose's number and its unit apart.
        unit_ends = {start - gap: end for start, end in raw.get("Units", ()) for gap in (0, 1)}
        fields["dose"] = [(start, unit_ends.get(end, end)) for start, end in fields["dose"]]
    return fields


def read_labelled(path: PathLike) -> list[LabelledPaper]:
    """Rows of `text` with `spans` or a column a field, or PHEE's. Fields of no known corpus keep their names."""
    raws = []
    for number, row in enumerate(rows := list(read_flat_rows(path)), 1):
        try:
            if isinstance(row, ValueError):
                raise row
            raws.append(_raw(row))
        except (LookupError, TypeError, ValueError) as error:
            wanted = "`text`, and a column for each field or `spans` of `field`, `start` and `end`"
            raise ValueError(f"{path}, row {number}: needs {wanted} ({error!r})") from None
    names = list(dict.fromkeys(name for _, raw in raws for name in raw))
    first = rows[0] if rows and isinstance(rows[0], dict) else {}
    corpus = next((_TELLTALE[name] for name in _TELLTALE if name in names and "spans" in first), "")
    corpus = "PHEE" if "annotations" in first else corpus
    if not corpus or corpus == "EBM-NLP" and len(names) > len(MAPPING[corpus]):
        return [LabelledPaper(text, {name: raw.get(name, []) for name in names}) for text, raw in raws]
    return [LabelledPaper(text, _mapped(text, raw, corpus), corpus) for text, raw in raws]


def for_training(paper: LabelledPaper) -> LabelledPaper:
    """Without the labels that would mislead, and with those that the wording leaves in no doubt."""
    text, fields = paper.text, dict(paper.fields)
    if paper.corpus == "TrialSieve":
        # Its annotators passed over many mentions, and its sample sizes include those of arms.
        if not any(fields.values()):
            return LabelledPaper(text, {}, paper.corpus)
        fields["sample_size"] = _total(text, fields["sample_size"])
        fields = {name: spans for name, spans in fields.items() if spans or name not in ("sample_size", "condition")}
    if paper.corpus == "PICO-Corpus":
        arms = [_arm(text, *size) for size in fields["intervention_size"] + fields["comparator_size"]]
        if all(arms):
            fields["arms"] = list(filter(None, arms))
    if paper.corpus in ("PICO-Corpus", "TrialSieve", "EBM-NLP"):
        harms = fields.pop("adverse_events", []) or _harms(text, fields.get("outcomes", []), paper.corpus)
        if harms or not _HARM.search(text):
            fields["adverse_events"] = harms
        fields["study_design"] = [
            found.span()
            for start, end in sentence_spans(text)
            if not _OTHER_STUDY.search(text, start, end)
            for found in _DESIGN.finditer(text, start, end)
        ]
    return LabelledPaper(text, fields, paper.corpus)


def _total(text: str, sizes: list[Span]) -> list[Span]:
    """The sizes that are a study's whole: a single one, or the first if it is as large as the next two together."""
    first, *rest = [int(re.sub(r"\D", "", text[start:end]) or 0) for start, end in sorted(sizes)] or [0]
    return sorted(sizes)[:1] if not rest or first > max(rest) and first >= sum(rest[:2]) or not first else []


def _arm(text: str, start: int, end: int) -> Span | None:
    """The phrase that gives an arm with its size, as in "placebo (n = 48)" or "48 to placebo"."""
    if before := _ARM_BEFORE.search(text, max(0, start - 160), start):
        closed = re.compile(r"(?: [a-z]+)?[)\]]").match(text, end)
        return (before.start(), closed.end()) if closed else None
    after = _ARM_AFTER.match(text, end)
    return (start, after.end()) if after else None


def _harms(text: str, outcomes: list[Span], corpus: str) -> list[Span]:
    """The items after "The most common adverse events were", and a trial's outcomes in a sentence on harms."""
    spans = []
    for start, end in sentence_spans(text):
        if listed := _LISTED_HARMS.search(text, start, end):
            plain = re.sub(r"\([^()]*\)", lambda aside: "," * len(aside[0]), text[listed.end() : end])
            items = re.finditer(
                r"(?:^|(?<=, )|(?<= and )|(?<= or ))(?!and |or )[A-Za-z][\w/ -]{2,40}?(?= ?[,.;]| and )", plain
            )
            spans += [(listed.end() + item.start(), listed.end() + item.end()) for item in items]
        elif corpus == "PICO-Corpus" and _HARMS_SEEN.search(text[start:end]):
            spans += [span for span in outcomes if start <= span[0] < end]
    return [(start, end) for start, end in spans if not _NOT_A_HARM.search(text[start:end])]
