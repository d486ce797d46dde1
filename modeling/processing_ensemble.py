"""Inputs of the ensemble: each member's own, from its own tokenizer."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from transformers import ProcessorMixin

from .cloze_questions import ClozeQuestion
from .configuration_ensemble import WeightedEnsembleConfig
from .processing_aoa import AoAReaderProcessor
from .processing_cloze import ClozeProcessor, EncodedCloze
from .processing_scibert_max import SciBertMaxProcessor

_MEMBERS = {processor.config_class.model_type: processor for processor in (AoAReaderProcessor, SciBertMaxProcessor)}


class WeightedEnsembleProcessor(ClozeProcessor):
    config_class = WeightedEnsembleConfig

    def __init__(self, tokenizer: Any, second_tokenizer: Any, config: Any = None) -> None:
        # Past ReaderProcessor, which takes one tokenizer.
        ProcessorMixin.__init__(self, tokenizer, second_tokenizer)
        self.config = self.as_config(config)

    def to_dict(self) -> dict[str, Any]:
        saved = super().to_dict()
        for name in self.config.sub_configs:
            member = getattr(self.config, name)
            saved["config"][name] = {"model_type": member.model_type} | member.settings()
        return saved

    @cached_property
    def members(self) -> dict[str, ClozeProcessor]:
        first, second = self.config.first_config, self.config.second_config
        return {
            "first": _MEMBERS[first.model_type](self.tokenizer, first),
            "second": _MEMBERS[second.model_type](self.second_tokenizer, second),
        }

    def encode(self, question: ClozeQuestion) -> EncodedCloze:
        parts = {name: member.encode(question) for name, member in self.members.items()}
        windows = parts["first"].windows + parts["second"].windows
        return EncodedCloze(question, windows, parts["first"].mention_candidate, parts)

    def collate(self, encoded: Sequence[EncodedCloze]) -> dict[str, Any]:
        batch = {name: member.collate([one.arrays[name] for one in encoded]) for name, member in self.members.items()}
        return batch | {"candidate_mask": batch["first"]["candidate_mask"]}
