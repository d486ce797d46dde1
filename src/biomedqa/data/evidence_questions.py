"""Questions that nobody had to write: from trials' results, from titles that state a finding, and from entities."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace

from ..modeling.claims import opposite
from ..modeling.evidence import NO
from ..modeling.paper_context import terms
from ..modeling.sentences import Sentence, split_passages
from .documents import Document
from .evidence_files import Cited, Effect, LabelledQuestion
from .sentence_roles import FINDING, labelled_sentences

_VERBS = """accelerate activate affect aggravate alleviate alter ameliorate attenuate augment bind block cause confer
contribute correlate decrease delay disrupt downregulate drive elevate enhance exacerbate facilitate impair improve
increase induce influence inhibit interact lead lower mediate mitigate modulate potentiate predict prevent prolong
promote protect reduce regulate repress require rescue restore reverse sensitize stabilize stimulate suppress trigger
upregulate worsen"""
_VERB = "|".join(_VERBS.split())
_CLAIM = re.compile(
    rf"(?P<subject>[^:?;]{{3,110}}?) (?:(?P<verb>{_VERB})e?s(?! (?:of|and|in)\b)"
    rf"|(?P<denial>(?:does|do|did) not|fails? to|failed to) (?:significantly )?(?P<denied>{_VERB})"
    r"|(?P<copula>is|are|was|were) (?P<not>not )?(?=associated|required|essential|involved|effective|necessary|an? ))"
    r" ?(?P<rest>[^:?;]{3,}?)(?: (?:via|through|by \w+ing|but|whereas|while) .*|:.*|, .*)?\.?",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"\b(?:not|no|neither|nor|fail\w*|without|lack\w*)\b", re.IGNORECASE)
_LEAD_IN = re.compile(r".*\bthat (?=\w)|(?:In \w+|However|Thus|Overall|Therefore|\w+ly|Moreover|Furthermore), ")
_PAPER_QUESTIONS = (
    "Which papers mention {}?",
    "Which studies looked at {}?",
    "Which papers are about {}?",
    "Which trials studied {}?",
    "What studies report on {}?",
    "Which articles discuss {}?",
    "Find papers on {}",
    "List the studies of {}.",
    "Show me papers about {}",
    "Which of these papers describe {}?",
    "In which studies was {} examined?",
    "What papers used {}?",
    "Which publications deal with {}?",
    "Which trials measured {}?",
)
_PAPER_CLAIMS = ("Which papers show that {}?", "Which studies found that {}?", "Which trials report that {}?")


def effect_stance(effect: Effect, asked: str) -> str:
    """The stance of a trial's result on whether the outcome is "higher", or "lower"."""
    return "no difference" if effect.label == "no difference" else "for" if effect.label == asked else "against"


def effect_question(effect: Effect, asked: str) -> str:
    verb = "increase" if asked == "higher" else "decrease"
    return f"Does {effect.intervention} {verb} {effect.outcome} compared with {effect.comparator}?"


def _plain(name: str) -> str:
    """A name as a person would put it in a question: without brackets, doses' details or a capital."""
    name = " ".join(re.sub(r"\s*\([^()]*\)", "", name).split()[:12]) or name
    return name[0].lower() + name[1:] if name[1:2].islower() else name


def effect_questions(effect: Effect, rng: random.Random) -> Iterator[LabelledQuestion]:
    """A result asked about in both directions, in varied words."""
    if not (cited := _effect_evidence(effect)):
        return
    treatment, other, outcome = map(_plain, (effect.intervention, effect.comparator, effect.outcome))
    is_same = effect.label == "no difference"
    for asked in rng.sample(("higher", "lower"), 2):
        verb = rng.choice(("increase", "increase", "raise") if asked == "higher" else ("decrease", "reduce", "lower"))
        stance = effect_stance(effect, asked)
        wordings = [
            (f"Does {treatment} {verb} {outcome} compared with {other}?", stance, 5),
            (f"Does {treatment} {verb} {outcome}?", stance, 4),
            (f"Is {outcome} {asked} with {treatment} than with {other}?", stance, 1.5),
            (f"Is {outcome} {asked} with {other} than with {treatment}?", _reversed(stance), 0.5),
            (f"Does {treatment} {rng.choice(('affect', 'change'))} {outcome}?", stance if is_same else "for", 0.7),
            (f"Is {outcome} similar with {treatment} and {other}?", "for" if is_same else "against", 0.3),
        ]
        if is_same or re.search(r"improve|better", cited.quotes[0]):
            verb, side = ("improve", "for") if asked == "higher" else ("worsen", "against")
            wordings.append((f"Does {treatment} {verb} {outcome}?", stance if is_same else side, 1.5 if is_same else 6))
        [(text, stance, _)] = rng.choices(wordings, [weight for *_, weight in wordings])
        yield LabelledQuestion("effects", text, (cited,), stance=(stance,), full=_in_whole_paper(effect))
        # Both directions of a null result have the same answer, so most are asked once.
        if is_same and rng.random() < 0.7:
            return


def _in_whole_paper(effect: Effect) -> Cited | None:
    """The evidence was copied from another rendering of the paper, so it is found by runs of its words."""
    text = effect.paper.text
    runs = (run[0] for quote in effect.evidence for run in re.finditer(r"(?:[A-Za-z]+ ){4,8}[A-Za-z]+", quote))
    spans = tuple((at := text.index(run), at + len(run)) for run in runs if text.count(run) == 1)
    return Cited(effect.paper, spans) if spans and effect.paper.full_text else None


def _reversed(stance: str) -> str:
    return {"for": "against", "against": "for"}.get(stance, stance)


def _effect_evidence(effect: Effect) -> Cited | None:
    """The sentence of the evidence that names the outcome best. One from the paper's body is set into its abstract."""
    outcome, paper = terms(effect.outcome), effect.abstract
    sentences = [one.text for one in split_passages(effect.evidence) if len(re.findall(r"[a-z]{3,}", one.text)) > 4]
    if not sentences:
        return None
    named = {text: len(outcome & terms(text)) / max(1, len(outcome)) for text in sentences}
    best = max(sentences, key=lambda text: named[text] + 0.2 * (text in paper.abstract) - len(text) / 2000)
    if best not in paper.abstract:
        results = [one for one, roles in labelled_sentences(paper) if roles == ("result",)]
        at = results[-1].end - len(paper.title) - 1 if results else len(paper.abstract)
        best = best[0].upper() + best[1:].rstrip(".") + "."
        paper = replace(paper, abstract=f"{paper.abstract[:at]} {best}{paper.abstract[at:]}")
    start = paper.text.rindex(best)
    return Cited(paper, ((start, start + len(best)),))


def _as_question(claim: re.Match[str]) -> str:
    subject, rest = claim["subject"], claim["rest"].rstrip(". ")
    if claim["copula"]:
        return f"{claim['copula'].capitalize()} {subject} {rest}?"
    return f"Does {subject} {(claim['verb'] or claim['denied']).lower()} {rest}?"


def _sentence_case(title: str) -> str:
    return re.sub(r"\b[A-Z][a-z]{2,}\b", lambda word: word[0].lower(), title)


def title_questions(paper: Document, rng: random.Random) -> Iterator[LabelledQuestion]:
    """A title that states a finding as a question, and as its opposite. The finding that repeats it is the evidence."""
    if not (claim := _CLAIM.fullmatch(_sentence_case(paper.title))) or _NEGATION.search(claim["rest"]):
        return
    denied, subject, rest = bool(claim["denial"] or claim["not"]), terms(claim["subject"]), terms(claim["rest"])

    def repeats(sentence: Sentence) -> float:
        said = terms(sentence.text)
        return min(len(subject & said) / max(1, len(subject)), len(rest & said) / max(1, len(rest)))

    findings = [
        sentence
        for sentence, roles in labelled_sentences(paper)[3:]
        if set(roles) <= set(FINDING) and roles and bool(_NEGATION.search(sentence.text)) == denied
    ]
    if not (best := max(findings, key=repeats, default=None)) or repeats(best) < 0.4:
        return
    spans = [(best.start, best.end), (0, len(paper.title))]
    text, cited = _as_question(claim), (Cited(paper, tuple(spans[: 1 + (rng.random() < 0.15)])),)
    yield LabelledQuestion("titles", text, cited, stance=NO if denied else ("for",))
    if not denied and (reverse := opposite(text)):
        yield LabelledQuestion("titles", reverse, cited, stance=("against",))


def denial_questions(paper: Document) -> Iterator[LabelledQuestion]:
    """Titles seldom say that nothing was found, so such findings are asked about in their own words."""
    for sentence, roles in labelled_sentences(paper):
        if roles and set(roles) <= set(FINDING) and _NEGATION.search(sentence.text):
            clause = sentence.text[lead.end() :] if (lead := _LEAD_IN.match(sentence.text)) else sentence.text
            claim = _CLAIM.fullmatch(_plain(clause) if len(clause.split()) <= 12 else clause)
            is_plain = claim and not re.search(r",| but |\d\)| w(?:as|ere) | and$", claim["subject"])
            if claim and is_plain and (claim["denial"] or claim["not"]):
                text = re.sub(r"\s*\(.*?(?:\)|(?=\?))", "", _as_question(claim))
                stance = ("no difference",) if claim["denial"] else NO
                if len(text) < 130 and not re.match(r"(?i)it\b|th(?:is|ese|ey)\b|we\b", claim["subject"]):
                    cited = Cited(paper, ((sentence.start, sentence.end),))
                    yield LabelledQuestion("denials", text, (cited,), stance=stance)


def paper_question(paper: Document, rng: random.Random) -> Iterator[LabelledQuestion]:
    """A "Which papers ...?" question that this paper answers, about its title's claim or a sentence's entities."""
    for question in title_questions(paper, rng):
        if question.stance == ("for",) and (claim := _CLAIM.fullmatch(_sentence_case(paper.title))):
            text = rng.choice(_PAPER_CLAIMS).format(claim.string[: claim.end("rest")].rstrip("."))
            yield LabelledQuestion("papers", text, question.cited, "papers")
            return
    if sentences := [sentence for sentence, _ in labelled_sentences(paper)]:
        sentence = rng.choice(sentences)
        inside = {one.type: one.text for one in paper.mentions if sentence.start <= one.start < sentence.end}
        if names := [name for name in inside.values() if not re.match(r"(?i)patient|human|people", name)][:2]:
            text = rng.choice(_PAPER_QUESTIONS).format(rng.choice((" and ", " in ")).join(names))
            yield LabelledQuestion("papers", text, (Cited(paper, ((sentence.start, sentence.end),)),), "papers")
