"""HTML, JATS and MathML inside a title or abstract, turned into plain text with every number unchanged.

An HTML parser would take `p<a or b>3` for a tag and drop it, so only what is surely markup is touched.
"""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from html.entities import html5

Span = tuple[int, int]

_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*\s*"""
_TAG = re.compile(rf"<(?P<closes>/?)(?P<space>\w+:)?(?P<name>[A-Za-z][\w-]*){_ATTRIBUTES}(?P<empty>/?)>")
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,30};)")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->|<!\[CDATA\[|\]\]>(?![\s\d])|<\?[A-Za-z][^<>]*\?>", re.DOTALL)
_BLOCKS = {"p", "br", "hr", "div", "sec", "section", "abstract", "abstracttext", "para", "break", "list", "list-item"}
_BLOCKS |= {"ul", "ol", "li", "table", "tr", "td", "th", "title", "h1", "h2", "h3", "h4", "h5", "h6"}
_INLINE = {"i", "b", "u", "em", "strong", "italic", "bold", "span", "font", "sup", "sub", "inf", "img", "sc"}


def _element(names: str) -> re.Pattern[str]:
    """Matches one element. It gives up at the next opening tag, so that unclosed tags cost linear time."""
    name = r"(?:\w+:)?(?P=name)\b"
    opening = rf"<(?:\w+:)?(?P<name>{names}){_ATTRIBUTES}>"
    return re.compile(rf"{opening}(?P<inner>(?:(?!<{name}).)*?)</{name}\s*>", re.DOTALL | re.IGNORECASE)


def _entity(found: re.Match[str]) -> str:
    if found[1].startswith("#") or found[1] in html5:
        return html.unescape(f"&{found[1]}").replace("\N{SOFT HYPHEN}", "")
    return found[0].replace("&amp;", "&")


def _join(pieces: Sequence[str]) -> str:
    """Join the pieces of a formula, keeping apart numbers that would run together, as in `2 1/2`."""
    text = ""
    for piece in pieces:
        touching = text[-1:].isdigit() and piece[:1].isdigit() and re.search("[/^]", text[-8:] + piece)
        text += f" {piece}" if touching else piece
    return text


def _formula_part(name: str, parts: list[str]) -> str:
    if name in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if name == "mspace":
        return " "
    grouped = [part if re.fullmatch(r"[-−+]?[\w.]*[+−-]?|\(.*\)", part) else f"({part})" for part in parts]
    if name == "mfrac":
        return "/".join(grouped)
    if name in ("msup", "msubsup") and len(parts) > 1:
        base = _formula_part("msub", parts[:-1])
        return f"{base}^{grouped[-1]}" if any(map(str.isalnum, parts[-1])) else base + parts[-1]
    if name == "msub" and len(parts) == 2 and parts[0][-1:].isdigit():
        return "_".join(parts)
    if name == "mroot" and len(parts) == 2:
        return f"{grouped[0]}^(1/{parts[1]})"
    if name in ("msqrt", "mfenced"):
        return f"√({_join(parts)})" if name == "msqrt" else f"({', '.join(parts)})"
    return " ".join(parts) if name in ("mtable", "mtr") else _join(parts)


def _formula(found: re.Match[str]) -> str:
    source, position = found[0], 0
    open_elements: list[tuple[str, list[str]]] = [("", [])]
    for tag in _TAG.finditer(source):
        if text := source[position : tag.start()].strip():
            open_elements[-1][1].append(text)
        position = tag.end()
        if not tag["closes"]:
            open_elements.append((tag["name"].lower(), []))
        if (tag["closes"] or tag["empty"]) and len(open_elements) > 1:
            part = _formula_part(*open_elements.pop())
            open_elements[-1][1].append(part)
    text = _join([part for _, parts in open_elements for part in parts])
    return f" {text}" if text[:1].isdigit() and _before(found, 1).isdigit() else text


def _before(found: re.Match[str], length: int) -> str:
    """The last characters of text before a match, tags aside."""
    return _TAG.sub("", found.string[max(0, found.start() - 60) : found.start()])[-length:]


def _script(found: re.Match[str]) -> str:
    """A superscript or subscript. `10<sup>6</sup>` must not become 106."""
    inner = _TAG.sub("", found["inner"])
    text, before = inner.strip(), _before(found, 3)
    after = _TAG.sub("", found.string[found.end() : found.end() + 60])[:1]
    mark = ""
    if found["name"].lower() != "sup":
        mark = "_" if before[-1:].isdigit() and text[:1].isdigit() else ""
    elif re.match(r"[/⁄]<(?:sub|inf)>", found.string[found.end() : found.end() + 6]):
        mark = " " if before[-1:].isdigit() else ""  # a fraction
    elif before == "10 " and re.fullmatch(r"[-−–]?\d+", text) and not after.isupper():
        mark = "^"
    elif any(map(str.isalnum, text)) and re.search(r"[^\s(\[/-]\Z", before):
        # An isotope's number opens its word, and neither `2nd` nor `Ca2+` can be misread.
        is_charge = before[-1].isalpha() and re.fullmatch(r"\d[+−-]", text)
        mark = "" if is_charge or text in ("st", "nd", "rd", "th") else "^"
    gap = " " if inner[-1:].isspace() or text[-1:].isdigit() and after.isdigit() else ""
    return f"{mark}{text}{gap}"


def _heading(found: re.Match[str]) -> str:
    label = _TAG.sub("", found["inner"]).strip()
    return f"<p>{label}{':' if label[-1:].isalnum() else ''}</p>"


def _bold(found: re.Match[str]) -> str:
    """Bold or italic text that is a heading, as in `cells.<b>Results</b>The`, gets spaces around it."""
    label, after = found["inner"], found.string[found.end() : found.end() + 2]
    if not re.fullmatch(r"[A-Z][A-Za-z /&,]{2,40}[:.]?\s*", label):
        return found[0]
    opens_sentence = re.fullmatch(r"\w\w[.!?]|.[)%][.!?]", _before(found, 3))
    glued = after[:1].isalnum() if label[-1] in ":." else re.fullmatch(r"[A-Z][a-z ]|\d.", after) and label[1].islower()
    glued = glued or label.isupper() and len(label) > 5 and after[:1].isupper()
    return f"{' ' if opens_sentence else ''}{label}{' ' if glued else ''}"


def _tag_remover(text: str) -> Callable[[re.Match[str]], str]:
    closed = {tag["name"].lower() for tag in _TAG.finditer(text) if tag["closes"]}

    def remove(tag: re.Match[str]) -> str:
        name, source = tag["name"].lower(), tag.string
        if not (name in closed or tag["empty"] or tag["space"] and tag["space"].islower()):
            # Left open, this may be an allele, as in `Apc<Min>`, or a comparison, as in `0.1<p>0.05`.
            compares = len(name) == 1 and re.match(r"\s?[\d.]", source[tag.end() : tag.end() + 2])
            if compares or name not in _BLOCKS and name not in _INLINE:
                return tag[0]
        if name == "sup" and not tag["closes"] and not tag["empty"]:
            return "^"
        follows_text = tag.start() > 0 and not source[tag.start() - 1].isspace()
        return " " if name in _BLOCKS and follows_text else ""

    return remove


_TEX = _element("tex-math")  # JATS may give a formula twice
_STEPS: list[tuple[re.Pattern[str], Callable[[re.Match[str]], str]]] = [
    (_COMMENT, lambda found: ""),
    (_element("script|style"), lambda found: ""),
    (_element("alternatives"), lambda found: _TEX.sub("", found[0]) if ":math" in found[0] else found[0]),
    (_element("math|mfrac|msup|msubsup"), _formula),
    (re.compile(r"</(sup|sub|inf)><\1>", re.IGNORECASE), lambda found: ""),
    (_element("sup|sub|inf"), _script),
    (_element("sup|sub|inf"), _script),  # one inside another
    (_element("h[1-6]|title"), _heading),
    (_element("b|strong|bold|i|italic|em"), _bold),
]


def _substitute(
    pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str, spans: list[Span]
) -> tuple[str, list[Span]]:
    """`pattern.sub`, with the spans moved along. A span that ends inside a match takes in its whole replacement."""
    old: list[Span] = [(0, 0)]
    new: list[Span] = [(0, 0)]

    def record(found: re.Match[str]) -> str:
        replacement = replace(found)
        if replacement != found[0]:
            start = found.start() + new[-1][1] - old[-1][1]
            old.append(found.span())
            new.append((start, start + len(replacement)))
        return replacement

    def move(offset: int, side: int) -> int:
        edit = max(0, (bisect_left if side else bisect_right)(old, offset, key=lambda span: span[0]) - 1)
        return new[edit][side] if offset < old[edit][1] else offset + new[edit][1] - old[edit][1]

    text = pattern.sub(record, text)
    return text, [(move(start, 0), move(end, 1)) for start, end in spans]


def strip_markup(text: str, spans: Sequence[Span] = ()) -> tuple[str, list[Span]]:
    """The text without tags and entities, and where each span of the old text now lies."""
    moved = list(spans)
    if "&" in text:
        text, moved = _substitute(_ENTITY, _entity, text, moved)
    if "<" in text and ">" in text and (_TAG.search(text) or _COMMENT.search(text)):
        for pattern, replace in _STEPS:
            text, moved = _substitute(pattern, replace, text, moved)
        text, moved = _substitute(_TAG, _tag_remover(text), text, moved)
        text, moved = _substitute(re.compile(r"(?<= ) +|\A +|(?<=\b10) (?=\^)"), lambda found: "", text, moved)
    return text, moved


def plain_text(text: str) -> str:
    """The text without markup, on one line with single spaces."""
    if "&" in text or "<" in text:
        text = strip_markup(text)[0]
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())
