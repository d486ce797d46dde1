"""The weighted ensemble (Lu et al. 2022, Eq. 16), with one MLP shared by any number of candidates."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self, cast

import torch
from torch import nn
from transformers import PreTrainedConfig, PreTrainedTokenizerBase, ProcessorMixin

from .aoa import AoAReaderConfig, AoAReaderForCloze
from .base import ReaderConfig, ReaderModel
from .checkpoint_files import Location
from .cloze import ClozeOutput, ClozeProcessor, EncodedCloze, cloze_output
from .cloze_questions import ClozeQuestion
from .fields import Batch, Item
from .likelihood import LikelihoodReader
from .mention import MentionReader
from .model_calls import is_recorded, with_output_options
from .scibert_max import SciBertMaxConfig, SciBertMaxReader
from .segments import segment_sum

_MEMBERS = {
    model.config_class.model_type: model
    for model in (AoAReaderForCloze, SciBertMaxReader, MentionReader, LikelihoodReader)
}


class WeightedEnsembleConfig(ReaderConfig):
    model_type = "weighted-ensemble"
    task = "cloze-qa"
    sub_configs = {"first_config": AoAReaderConfig, "second_config": SciBertMaxConfig}

    first_config: PreTrainedConfig = None
    second_config: PreTrainedConfig = None
    mlp_size: int = 64
    temperature: float = 1.0
    # The second member only chooses among the candidates to which the first gives at least this probability.
    shortlist: float = 0.0

    def __post_init__(self, **kwargs: Any) -> None:
        for name, default in self.sub_configs.items():
            member = getattr(self, name) or default()
            saved = member if isinstance(member, dict) else member.to_dict()
            if saved["model_type"] not in _MEMBERS:
                raise ValueError(f"An ensemble's members are {' or '.join(_MEMBERS)}, not {saved['model_type']}.")
            setattr(self, name, _MEMBERS[saved["model_type"]].config_class(**saved))
        if not 0 <= self.shortlist < 0.5:
            raise ValueError(f"shortlist must be at least 0 and below 0.5, not {self.shortlist}.")
        super().__post_init__(**kwargs)

    @property
    def entity_mode(self) -> str:
        return " + ".join(dict.fromkeys((self.first_config.entity_mode, self.second_config.entity_mode)))


class WeightedEnsembleProcessor(ClozeProcessor):
    config_class = WeightedEnsembleConfig

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        second_tokenizer: PreTrainedTokenizerBase,
        config: PreTrainedConfig | Item | None = None,
    ) -> None:
        # Skip ReaderProcessor's constructor, which takes only one tokenizer.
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
            "first": _MEMBERS[first.model_type].processor_class(self.tokenizer, first),
            "second": _MEMBERS[second.model_type].processor_class(self.second_tokenizer, second),
        }

    def read(self, item: Item) -> ClozeQuestion:
        return self.members["first"].read(item)

    def encode(self, question: ClozeQuestion) -> EncodedCloze:
        parts = {name: member.encode(question) for name, member in self.members.items()}
        windows = parts["first"].windows + parts["second"].windows
        return EncodedCloze(question, windows, parts["first"].mention_candidate, members=parts)

    def collate(self, encoded: Sequence[EncodedCloze]) -> dict[str, Any]:
        batch = {name: member.collate([one.members[name] for one in encoded]) for name, member in self.members.items()}
        return batch | {"candidate_mask": batch["first"]["candidate_mask"]}


# Keeps one member's certainty from ruling a candidate out altogether.
_LOG_FLOOR = -12.0
# Finite, so that an empty shortlist gives no NaN gradients.
_LEFT_OUT = -1e30


class WeightedEnsemble(ReaderModel):
    config_class = WeightedEnsembleConfig
    processor_class = WeightedEnsembleProcessor

    def build_head(self) -> None:
        configs = self.config.first_config, self.config.second_config
        members = nn.ModuleList(_MEMBERS[config.model_type](config) for config in configs)
        self.members = cast(Sequence[ReaderModel], members)
        self.weighting = nn.Sequential(
            nn.Linear(6, self.config.mlp_size), nn.Tanh(), nn.Linear(self.config.mlp_size, 1)
        )

    def post_init(self) -> None:
        super().post_init()
        # transformers looks for tied weights in a model's own children, and the members are one level further down.
        self.all_tied_weights_keys = self.get_expanded_tied_weights_keys(all_submodels=True)

    @classmethod
    def from_members(cls, first: ReaderModel, second: ReaderModel, **settings: Any) -> Self:
        """An ensemble of two trained readers. Until its MLP is fitted, it gives their geometric mean."""
        provenance = {"members": [first.config.provenance, second.config.provenance]}
        model = cls(
            cls.config_class(first_config=first.config, second_config=second.config, provenance=provenance, **settings)
        )
        for member, source in zip(model.members, (first, second), strict=True):
            member.load_state_dict(source.state_dict())
        nn.init.zeros_(model.weighting.get_parameter("2.weight"))
        model.processor = cls.processor_class(first.processor.tokenizer, second.processor.tokenizer, model.config)
        return model.eval()

    @classmethod
    def from_encoder(cls, name: Location, revision: str | None = None, **settings: Any) -> Self:
        """Both of the paper's readers, untrained, on the same encoder."""
        return cls.from_members(
            *(member.from_encoder(name, revision) for member in (AoAReaderForCloze, SciBertMaxReader)), **settings
        )

    def get_input_embeddings(self) -> nn.Module:
        return self.members[0].get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.members[0].set_input_embeddings(value)

    def resize_token_embeddings(self, *args: Any, **kwargs: Any) -> nn.Embedding:
        """The first member's, which reads `processor.tokenizer`. The second has a tokenizer of its own."""
        if self.processor is not None:
            self.processor.forget_tokenizer()
        return self.members[0].resize_token_embeddings(*args, **kwargs)

    def extract(self, first: Batch, second: Batch) -> Batch:
        """The MLP's input, which training caches: rows [candidates, 6].

        For each member: the candidate's log-probability, its probability, and the top probability for the question.
        """
        leader, follower = self.members
        output = leader(**first, return_dict=True)
        own = (output.logits / leader.config.temperature).log_softmax(1)
        wanted = own.exp() >= self.config.shortlist
        wanted &= wanted.sum(1, keepdim=True) > 1
        # A language model is slow, so it is spared the candidates whose scores would be thrown away.
        spared = {"wanted": wanted} if isinstance(follower, LikelihoodReader) else {}
        other = (follower(**second, **spared, return_dict=True).logits / follower.config.temperature).log_softmax(1)
        if self.config.shortlist:
            # It shares out what the first gave to the shortlist, and agrees on the rest.
            share = own.masked_fill(~wanted, _LEFT_OUT).logsumexp(1, keepdim=True)
            other = torch.where(wanted, other.masked_fill(~wanted, _LEFT_OUT).log_softmax(1) + share, own)
        logs = torch.stack([own, other], dim=-1)  # [questions, candidates, 2]
        scores = logs.exp()
        rows = torch.cat([logs.clamp(min=_LOG_FLOOR), scores, scores.amax(1, keepdim=True).expand_as(scores)], dim=-1)
        slots = first["candidate_mask"].flatten().nonzero()[:, 0]
        return {
            "rows": rows.flatten(0, 1)[slots].to(self.dtype),
            "row_slot": slots,
            "mention_scores": output.mention_scores,
        }

    @with_output_options
    def forward(self, candidate_mask: torch.Tensor, labels: torch.Tensor | None = None, **inputs: Any) -> ClozeOutput:
        """`inputs` are the arguments of `extract`, or its result."""
        inputs = inputs if "rows" in inputs else self.extract(**inputs)
        rows = inputs["rows"]
        # Eq. 16. The MLP corrects the members' mean, so that a few hundred questions are enough to fit it.
        weighted = rows[:, :2].mean(-1) + self.weighting(rows)[:, 0]
        scores = segment_sum(weighted, inputs["row_slot"], candidate_mask.numel())
        explanations = {
            name: rows.new_zeros(candidate_mask.numel(), 2).index_copy(0, inputs["row_slot"], values.to(rows.dtype))
            for name, values in (self._explanations(rows) if is_recorded() else {}).items()
        }
        explanations = {name: values.view(*candidate_mask.shape, 2) for name, values in explanations.items()}
        return cloze_output(scores, candidate_mask, inputs.get("mention_scores"), labels, **explanations)

    def _explanations(self, rows: torch.Tensor) -> Batch:
        """A member's weight is the slope of the candidate's score in that member's log-probability."""
        inner, outer = (self.weighting.get_parameter(f"{layer}.weight") for layer in (0, 2))
        slopes = (1 - self.weighting[:2](rows).square()) * outer @ inner  # [candidates, 6]
        return {"member_logits": rows[:, :2], "member_weights": 0.5 + slopes[:, :2] + slopes[:, 2:4] * rows[:, 2:4]}
