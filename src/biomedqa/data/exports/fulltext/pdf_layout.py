"""A PDF's lines as paragraphs and table rows in their sections, without the reference list."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from .pdf_lines import Line

_NUMBERING = r"(?:(?:\d{1,2}(?:\.\d{1,2})*\.?|[IVX]{1,4}[. ])\s*\|?\s*)?"
_MAIN_HEADING = re.compile(
    rf"{_NUMBERING}(?P<name>abstract|summary|introduction|backgrounds?|(?:\w+,? (?:and|&) )?(?:methods?|methodology)"
    r"(?: and \w+)?|results?(?: and discussion)?|findings|discussion(?: and conclusions?)?|conclusions?|case report"
    r"|acknowledge?ments?|funding|references?(?: and notes| cited)?|bibliography|literature cited|works cited"
    r"|appendix(?: \w)?|figure legends|tables):?",
    re.IGNORECASE,
)
_REFERENCES = re.compile(r"(?i)references?\b|bibliography|\w+ cited")
_REFERENCE = re.compile(
    r"\[?(\d{1,3})[.\]]?\s+(?:[A-Z][\w'’ -]{1,25},? [A-Z][A-Z.\s-]{0,5}[,.(]|(?:[A-Z]\. ?){1,3}[A-Z])"
)
_CAPTION = re.compile(
    r"(?P<kind>(?i:table|fig(?:ure|\.)?)) ?(?P<number>S?\d{1,2}|[IVX]{1,4})(?:$|[:|]|\.? ?\|? +[A-Z(]|\.$)"
)
_OPENS_ABSTRACT = re.compile(r"(?:Abstract|ABSTRACT)\b\s*[:.—–-]?\s*(?=[A-Z])")
_ENDS_ABSTRACT = re.compile(r"(?i)key\s?-?words|abbreviations|©|copyright|citation:")
_LONGEST_ABSTRACT = 4500  # characters
_SENTENCE_END = re.compile(r"(?<!\bal)(?<!\b[Ff]ig)(?<!\bvs)[.?!:][\"”’)]?(?: \[[\d,–\s-]+\])?$")


@dataclass
class Block:
    """A paragraph, or the lines of a table."""

    section: str
    lines: list[Line] = field(default_factory=list)
    is_table: bool = False


def _is_next_line(line: Line, before: Line) -> bool:
    """Whether a line stands right under another."""
    below = line.page is before.page and 0 < before.base - line.base < 2.7 * line.size
    return below and line.left < before.right and before.left < line.right


def _unheaded_references(lines: Sequence[Line]) -> Line | None:
    """The first entry of a numbered reference list, which some journals print without a heading."""
    entries = [(int(found[1]), line) for line in lines[len(lines) // 3 :] if (found := _REFERENCE.match(line.text))]
    starts = (at for at, (number, _) in enumerate(entries[:-3]) if number == 1 and entries[at + 3][0] <= 8)
    return next((entries[at][1] for at in starts), None)


class Layout:
    """Takes the lines in the PDF's own order, which in journals follows the columns."""

    def __init__(self, lines: Sequence[Line]) -> None:
        sizes: Counter[tuple[float, bytes]] = Counter()
        for line in lines[: max(200, len(lines) // 2)]:
            sizes[line.size, line.font] += len(line.text) * (len(line.text) > 30 and line.text[0].islower()) + 1
        (self.size, self.font), _ = sizes.most_common(1)[0]
        self.blocks: list[Block] = []
        self.main = self.sub = ""
        # The body's last paragraph stays open, since a table or a footnote may interrupt its sentence.
        self.paragraph: Block | None = None
        self.aside: Block | None = None
        self.table: Block | None = None
        first_reference = _unheaded_references(lines)
        for line, before in zip(lines, [None, *lines], strict=False):
            if line is first_reference:
                self._start_section("References", line)
            self._take(line, before)
        if not any(block.section == "Abstract" for block in self.blocks):
            self._find_unheaded_abstract()

    def _find_unheaded_abstract(self) -> None:
        """The longest run of prose before the first heading."""
        front = [block for block in self.blocks if not block.section and block.lines[-1].page.number < 3]
        longest = max(front, key=lambda block: sum(line.text[0].islower() for line in block.lines), default=None)
        if self.main and longest and 500 < sum(len(line.text) for line in longest.lines) < _LONGEST_ABSTRACT:
            longest.section = "Abstract"

    @property
    def section(self) -> str:
        return " > ".join(filter(None, (self.main, self.sub)))

    def _is_body(self, line: Line) -> bool:
        return abs(line.size - self.size) < 0.35 and line.direction == (1, 0)

    def _new(self, section: str, *lines: Line, is_table: bool = False) -> Block:
        self.blocks.append(Block(section, list(lines), is_table))
        return self.blocks[-1]

    def _start_section(self, name: str, line: Line) -> None:
        if name == "Abstract":
            # Some journals store the abstract's box after the start of the body, which then goes on.
            self.interrupted = self.main, self.paragraph
        self.main, self.sub, self.heading = name, "", line
        self.paragraph = self.aside = self.table = None

    def _take(self, line: Line, before: Line | None) -> None:
        follows = bool(before and _is_next_line(line, before))
        mid_sentence = (
            follows and before and abs(before.size - line.size) < 0.3 and not _SENTENCE_END.search(before.text)
        )
        if self._takes_heading(line, bool(mid_sentence)):
            return
        caption = _CAPTION.match(line.text)
        if caption and not (mid_sentence and self._is_body(line) and self.paragraph and before in self.paragraph.lines):
            is_table = caption["kind"].lower() == "table"
            name = f"{'Table' if is_table else 'Figure'} {caption['number']}"
            self.aside = self._new(name, line)
            self.table = self._new(name, is_table=True) if is_table else None
        elif self.table and self._takes_row(self.table, line, follows):
            pass
        elif self.main == "Abstract":
            self._add_to_abstract(line, follows)
        elif self.aside and follows and before is self.aside.lines[-1] and abs(before.size - line.size) < 0.3:
            self.aside.lines.append(line)
        elif _REFERENCES.match(self.main):
            pass
        elif not self._is_body(line) or len(line.text) < 25 and not follows and line.font != self.font:
            self.aside = self._new(self.section, line)
        elif self.paragraph and not self._ends_paragraph(self.paragraph.lines, line):
            self.paragraph.lines.append(line)
        else:
            self.paragraph = self._new(self.section, line)

    def _takes_heading(self, line: Line, mid_sentence: bool) -> bool:
        text = line.text
        if not self.main.startswith(("Abs", "Int")) and line.page.number < 3 and (found := _OPENS_ABSTRACT.match(text)):
            self._start_section("Abstract", line)
            line.text = text[found.end() :]
            return False
        if len(text) > 90 or text[0].islower() and text.replace(" ", "") != "abstract":
            return False
        stands_out = line.size > self.size + 0.3 or line.font != self.font or text.isupper()
        spaced_out = re.fullmatch(r"(?:\w{1,3} ){4,}\w{1,3}", text)
        if found := _MAIN_HEADING.fullmatch(text.replace(" ", "") if spaced_out else text):
            name = found["name"].capitalize().replace("Backgrounds", "Background")
            if name == "Summary" and not self.main:
                name = "Abstract"
            if self.main == "Abstract" and self._is_label_of_abstract(name, line):
                line.text = f"{name.upper()}:"
                return False
            # A table may have a column called Results or Reference.
            if line.size > self.size - 0.3 or not self.table and stands_out or name == "References" and not self.table:
                self._start_section(name, line)
                return True
            return False
        is_open = self.paragraph and not _SENTENCE_END.search(self.paragraph.lines[-1].text)
        if not self.main or self.main == "Abstract" or _REFERENCES.match(self.main) or is_open or self.table:
            return False
        named = re.fullmatch(rf"{_NUMBERING}(?P<name>[A-Z][a-zA-Z].*[^.,;])", text)
        if not named or not stands_out or line.size < self.size - 0.7 or _CAPTION.match(text):
            return False
        if not line.page.is_in_one_font(line) or self.aside and mid_sentence and self.aside.lines[-1].size == line.size:
            return False
        self.sub, self.paragraph, self.aside = named["name"], None, None
        if len(text.split()) > 5:
            # It may state a finding, or be a sentence that only looks like a heading.
            self._new(self.section, line)
        return True

    def _is_label_of_abstract(self, name: str, line: Line) -> bool:
        """Some abstracts set their Background, Methods and Results on lines of their own."""
        abstract = " ".join(one.text for block in self.blocks if block.section == "Abstract" for one in block.lines)
        is_new = f"{name.upper()}:" not in abstract and line.page.number <= self.heading.page.number + 1
        return is_new and (name not in ("Introduction", "Background") or len(abstract) < 20)

    def _add_to_abstract(self, line: Line, follows: bool) -> None:
        lines = self.paragraph.lines if self.paragraph else []
        is_like = len(lines) < 2 or abs(line.size - lines[1].size) < 0.6 or line.text.endswith(":")
        if _ENDS_ABSTRACT.match(line.text) or sum(len(one.text) for one in lines) > _LONGEST_ABSTRACT:
            self.main, self.paragraph = self.interrupted
        elif is_like:
            self.paragraph = self.paragraph or self._new("Abstract")
            self.paragraph.lines.append(line)
            return
        elif self._is_body(line) and len(line.text) > 35 and _SENTENCE_END.search(lines[-1].text):
            # The body has begun, with no heading.
            self._start_section("Introduction", line)
            self.paragraph = self._new(self.main, line)
            return
        self.aside = self._new("", line)

    def _takes_row(self, table: Block, line: Line, follows: bool) -> bool:
        cells = line.page.cells(line)
        caption = self.aside.lines if self.aside else []
        if not table.lines and caption and follows and len(cells) == 1 and abs(caption[-1].size - line.size) < 1.1:
            caption.append(line)
            return True
        last = (table.lines or caption)[-1]
        is_prose = len(cells) == 1 and (self._is_body(line) and len(line.text) > 35 or line.size > last.size + 0.9)
        if is_prose or line.page is not last.page or line.direction != last.direction:
            self.table = self.aside = None
            return False
        table.lines.append(line)
        return True

    def _ends_paragraph(self, lines: Sequence[Line], following: Line) -> bool:
        last = lines[-1]
        if not _SENTENCE_END.search(last.text) or following.text[0].islower():
            return False
        is_short = len(lines) > 1 and last.right < lines[-2].right - 2 * last.size
        return is_short or not _is_next_line(following, last) or following.left > last.left + last.size / 2
