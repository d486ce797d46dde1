"""Settings of the attention-over-attention reader."""

from .configuration_cloze import ClozeConfig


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
