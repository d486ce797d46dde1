"""The yes/no voter trains as the evidence reader does. Its pooling is then fitted on yes/no questions."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import log
from statistics import fmean

from transformers.utils import ModelOutput

from ..data.evidence_files import EvidenceData, LabelledQuestion
from ..data.evidence_questions import effect_question, effect_stance
from ..metrics.bioasq import score_yesno
from ..metrics.calibration import fit_temperature
from ..pipelines.pipeline_base import Encoded, ReaderPipeline
from .evidence_examples import Item
from .evidence_task import EvidenceSettings, EvidenceTask
from .yesno_task import fit_maybe_weight

_CONCLUSION_WEIGHTS = (1.0, 3.0, 10.0, 30.0, 100.0)


@dataclass(frozen=True)
class YesNoCase:
    source: str
    question: str
    passages: list[str]
    answer: str

    @property
    def item(self) -> dict[str, str | list[str]]:
        return {"question": self.question, "context": self.passages}


def yesno_cases(data: EvidenceData, maybe: bool = False) -> Iterator[YesNoCase]:
    """PubMedQA is read as whole abstracts, and the rest as its evidence. A trial's result is asked both ways."""
    for question in data.questions:
        passages = [quote for cited in question.cited for quote in cited.quotes]
        if question.source == "pubmedqa":
            passages = [cited.paper.abstract for cited in question.cited]
        if (question.stance or maybe and question.is_maybe) and passages:
            answer = "maybe" if question.is_maybe else "yes" if question.stance == ("for",) else "no"
            yield YesNoCase(question.source, question.text, list(dict.fromkeys(passages)), answer)
    for effect in data.effects:
        for asked in ("higher", "lower") if effect.evidence else ():
            answer = "yes" if effect_stance(effect, asked) == "for" else "no"
            yield YesNoCase("effects", effect_question(effect, asked), list(effect.evidence), answer)


def yesno_scores(cases: Sequence[YesNoCase], answers: Sequence[str]) -> dict[str, float]:
    by_source: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for case, answer in zip(cases, answers, strict=True):
        by_source[case.source].append((answer, case.answer))
    scores = {}
    for source, pairs in by_source.items():
        right = [said == gold for said, gold in pairs]
        if source == "effects":
            scores["effects_right_both_ways"] = fmean(map(all, zip(right[::2], right[1::2], strict=True)))
        elif source == "bioasq":
            scores["bioasq_macro_f1"] = score_yesno(*zip(*pairs, strict=True))["yesno_macro_f1"]
        else:
            scores[f"{source}_accuracy"] = fmean(right)
    return scores


class YesNoVoterSettings(EvidenceSettings):
    maybe: bool = True


class YesNoVoterTask(EvidenceTask):
    settings_class = YesNoVoterSettings
    settings: YesNoVoterSettings
    metric = "mean"

    @cached_property
    def cases(self) -> list[YesNoCase]:
        if not (cases := list(yesno_cases(self.dev, self.settings.maybe))):
            raise ValueError(f"{', '.join(self.recipe.dev)}: no yes/no question has both evidence and a gold answer.")
        return cases

    def questions(self, data: EvidenceData, rng: random.Random) -> Iterator[LabelledQuestion]:
        for one in super().questions(data, rng):
            yield replace(one, stance=("none",)) if one.is_maybe and self.settings.maybe else one

    def train_items(self) -> list[Item]:
        _ = self.cases  # Unusable dev data should fail now, not after the first epoch.
        return super().train_items()

    def run(self, pipe: ReaderPipeline) -> list[tuple[list[Encoded], ModelOutput]]:
        """What the pipeline's `postprocess` takes for each case, so that pooling can be tried in several ways."""
        encoded = ([pipe.preprocess(pipe.processor.read(case.item))] for case in self.cases)
        with type(pipe).speed_up(pipe):
            return [(batch, pipe.forward(batch)) for batch in encoded]

    def score(self, pipe: ReaderPipeline) -> dict[str, float]:
        scores = yesno_scores(self.cases, [pipe.postprocess(output)[0]["answer"] for output in self.run(pipe)])
        return scores | {"mean": fmean(scores.values())}

    def finish(self, pipe: ReaderPipeline, scores: dict[str, float]) -> dict[str, float]:
        config, outputs = pipe.model.config, self.run(pipe)
        sided = [(case, output) for case, output in zip(self.cases, outputs, strict=True) if case.answer != "maybe"]
        gold = [int(case.answer == "no") for case, _ in sided]

        def chances() -> list[list[float]]:
            """Of yes and of no, for each case."""
            results = (pipe.postprocess(output)[0] for _, output in sided)
            return [[one["score"], 1 - one["score"]][:: 1 if one["answer"] == "yes" else -1] for one in results]

        def loss(weight: float) -> float:
            config.conclusion_weight = weight
            return -fmean(log(max(pair[answer], 1e-9)) for pair, answer in zip(chances(), gold, strict=True))

        config.temperature, config.maybe_weight = 1.0, 0.0
        config.conclusion_weight = min(_CONCLUSION_WEIGHTS, key=loss)
        config.temperature = fit_temperature(chances(), gold)
        results = [pipe.postprocess(output)[0] for output in outputs]
        config.maybe_weight = fit_maybe_weight(results, [case.answer for case in self.cases])
        return yesno_scores(self.cases, [pipe.postprocess(output)[0]["answer"] for output in outputs])
