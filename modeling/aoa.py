"""The attention-over-attention reader on contextual embeddings (Lu et al. 2022, Eq. 3-15), in log space."""

import numpy as np
import torch
from torch import nn
from transformers import PreTrainedModel

from .base import ReaderModel
from .cloze import ClozeConfig, ClozeOutput, ClozeProcessor, EncodedCloze, cloze_output, mention_tokens
from .cloze_questions import ClozeQuestion
from .encoders import on_host
from .model_calls import is_recorded, with_output_options
from .segments import segment_logsumexp, segment_max
from .windows import owned_positions, window_starts


class AoAReaderConfig(ClozeConfig):
    model_type = "aoa-reader"
    choices = ClozeConfig.choices | {
        "embeddings": ("contextual", "static"),
        "attention": ("over-attention", "sum"),
        "matching": ("mentions", "pieces"),
        "occurrence_aggregation": ("sum", "max"),
        "token_aggregation": ("sum", "max"),
    }

    # "static" keeps only the encoder's word embeddings, as in the original AoA reader.
    embeddings: str = "contextual"
    # "sum" is the AS Reader's plain attention.
    attention: str = "over-attention"
    # "pieces" is the literal Eq. 15, where "breast cancer" also gains from "lung cancer".
    matching: str = "mentions"
    occurrence_aggregation: str = "sum"
    token_aggregation: str = "sum"
    gru_size: int = 128
    dropout: float = 0.2


class AoAReaderProcessor(ClozeProcessor):
    config_class = AoAReaderConfig
    index_kinds = {
        "segment_starts": "tokens",
        "window_slot": "slots",
        "match_positions": "tokens",
        "match_piece": "piece_slot",
        "piece_slot": "slots",
        "mention_positions": "tokens",
        "mention_index": "mentions",
    }

    def encode(self, question: ClozeQuestion) -> EncodedCloze:
        tokens = self.tokenize(question)
        ids = tokens.context.ids
        windows = self.windower.split(tokens.question_ids, ids, question_first=False)
        positions = owned_positions(windows)
        members, owner = mention_tokens(tokens.mentions)
        # Eq. 15's T(a): one entry for each candidate and distinct word piece of its mentions.
        vocabulary = int(ids.max()) + 1
        pieces, match_piece = np.unique(
            tokens.mention_candidate[owner] * vocabulary + ids[members], return_inverse=True
        )
        # Eq. 15's I(t, C): the piece's places in the candidate's own mentions, or anywhere.
        matches = members
        if self.config.matching == "pieces":
            places = [np.flatnonzero(ids == piece) for piece in pieces % vocabulary]
            matches, match_piece = np.concatenate(places), np.repeat(np.arange(len(pieces)), list(map(len, places)))
        arrays = {
            # [windows, 2]: the context, then the question.
            "segment_starts": window_starts(windows)[:-1, None]
            + [(one.passage_at, one.question_at) for one in windows],
            "segment_lengths": np.array([(one.last - one.first, len(tokens.question_ids)) for one in windows]),
            "owned": np.array([(one.own_first - one.first, one.own_last - one.first) for one in windows]),
            "window_slot": np.zeros(len(windows), dtype=np.int64),
            "match_positions": positions[matches],
            "match_piece": match_piece,
            "piece_slot": pieces // vocabulary,
            "mention_positions": positions[members],
            "mention_index": owner,
        }
        return EncodedCloze(question, windows, tokens.mention_candidate, arrays)


_AGGREGATE = {"sum": segment_logsumexp, "max": segment_max}
# Stands for log 0. It is finite, so that masked cells give no NaN gradients.
_MASKED = -1e9


class TwoWayGRU(nn.Module):
    """A bidirectional GRU that never reads padding. Two plain GRUs train much faster on a CPU than a packed one."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.rightward = nn.GRU(input_size, size, batch_first=True)
        self.leftward = nn.GRU(input_size, size, batch_first=True)

    def forward(self, states: torch.Tensor, starts: torch.Tensor, lengths: torch.Tensor, longest: int) -> torch.Tensor:
        """Runs over segments of packed `states`, and gives [segments, longest, 2 * size]."""
        steps = torch.arange(longest, device=states.device)
        ahead = torch.minimum(steps, lengths[:, None] - 1)
        behind = lengths[:, None] - 1 - ahead
        rightward = self.rightward(nn.functional.embedding(starts[:, None] + ahead, states))[0]
        leftward = self.leftward(nn.functional.embedding(starts[:, None] + behind, states))[0]
        return torch.cat([rightward, leftward.gather(1, behind[..., None].expand_as(leftward))], dim=-1)


class AoAReaderForCloze(ReaderModel):
    config_class = AoAReaderConfig
    processor_class = AoAReaderProcessor

    def trim_encoder(self, encoder: PreTrainedModel) -> PreTrainedModel:
        return encoder.get_input_embeddings() if self.config.embeddings == "static" else super().trim_encoder(encoder)

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder if self.config.embeddings == "static" else super().get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        if self.config.embeddings == "static":
            self.encoder = value
        else:
            super().set_input_embeddings(value)

    def build_head(self) -> None:
        static = self.config.embeddings == "static"
        width = self.encoder.embedding_dim if static else self.config.text_config.hidden_size
        self.dropout = nn.Dropout(self.config.dropout)
        self.context_gru = TwoWayGRU(width, self.config.gru_size)
        self.question_gru = TwoWayGRU(width, self.config.gru_size)

    @with_output_options
    def forward(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        candidate_mask: torch.Tensor,
        segment_starts: torch.Tensor,
        segment_lengths: torch.Tensor,
        owned: torch.Tensor,
        window_slot: torch.Tensor,
        match_positions: torch.Tensor,
        match_piece: torch.Tensor,
        piece_slot: torch.Tensor,
        mention_positions: torch.Tensor,
        mention_index: torch.Tensor,
        mention_slot: torch.Tensor,
        labels: torch.Tensor | None = None,
    ) -> ClozeOutput:
        if self.config.embeddings == "static":
            states = self.encoder(input_ids)
        else:
            states = self.encode(input_ids, token_type_ids, window_lengths)  # Eq. 3
        # The dot products of Eq. 9 are unscaled, and too large for half precision.
        with torch.autocast(states.device.type, enabled=False):
            states = self.dropout(states)
            longest = on_host(segment_lengths).max(0).tolist()
            context, question = (  # Eq. 4-8
                gru(states, segment_starts[:, side], segment_lengths[:, side], longest[side]).float()
                for side, gru in enumerate((self.context_gru, self.question_gru))
            )
            window_question = window_slot // candidate_mask.shape[1]
            attention = self._attend(
                context, question, segment_lengths[:, 1], owned, window_question, len(candidate_mask)
            )

        def at(positions: torch.Tensor) -> torch.Tensor:
            window = torch.bucketize(positions, window_lengths.cumsum(0), right=True)
            return attention[window, positions - segment_starts[window, 0]]

        # Eq. 15
        pieces = _AGGREGATE[self.config.occurrence_aggregation](at(match_positions), match_piece, len(piece_slot))
        scores = _AGGREGATE[self.config.token_aggregation](pieces, piece_slot, candidate_mask.numel())
        mentions = segment_logsumexp(at(mention_positions).detach(), mention_index, len(mention_slot))
        if not is_recorded():
            return cloze_output(scores, candidate_mask, mentions, labels)

        steps = torch.arange(attention.shape[1], device=attention.device)
        window, step = ((steps >= owned[:, :1]) & (steps < owned[:, 1:])).nonzero().T
        logs, asked = attention[window, step], window_question[window]
        shares = (logs - segment_logsumexp(logs, asked, len(candidate_mask))[asked]).exp()
        over_tokens = shares.new_zeros(len(input_ids)).index_copy(0, segment_starts[window, 0] + step, shares)
        return cloze_output(scores, candidate_mask, mentions, labels, context_attention=over_tokens)

    def _attend(
        self,
        context: torch.Tensor,
        question: torch.Tensor,
        question_lengths: torch.Tensor,
        owned: torch.Tensor,
        window_question: torch.Tensor,
        questions: int,
    ) -> torch.Tensor:
        """log s [windows, context], up to a constant a question. A question's windows are normalised together."""
        if self.config.attention == "sum":
            # The AS Reader matches against the final state of each direction.
            last = question[torch.arange(len(question)), question_lengths - 1]
            summary = torch.cat([last[:, : self.config.gru_size], question[:, 0, self.config.gru_size :]], dim=-1)
            return (context @ summary[..., None])[..., 0]

        steps = torch.arange(context.shape[1], device=context.device)
        elsewhere = ((steps < owned[:, :1]) | (steps >= owned[:, 1:]))[:, :, None]
        padding = (torch.arange(question.shape[1], device=context.device) >= question_lengths[:, None])[:, None]

        def over_context(values: torch.Tensor) -> torch.Tensor:
            in_window = values.masked_fill(elsewhere, _MASKED).logsumexp(1)
            return segment_logsumexp(in_window, window_question, questions)[window_question, None]

        match = context @ question.transpose(1, 2)  # Eq. 9: [windows, context, question]
        alpha = match - over_context(match)  # Eq. 10-11
        beta = over_context(match.masked_fill(padding, _MASKED).log_softmax(2))  # Eq. 12-13, less the 1/n
        return (alpha + beta).logsumexp(2)  # Eq. 14
