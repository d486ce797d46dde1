"""Settings of the mention reader."""

from .configuration_cloze import ClozeConfig


class MentionReaderConfig(ClozeConfig):
    model_type = "mention-reader"

    window_overlap: int = 64
    # Compare the words around each mention with those around the blank.
    wording: bool = True
    # Tell the encoder which tokens are candidates, of what type, and which of them the question names.
    marks: bool = True
    # Count plurals, and abbreviations that plain text defines, as mentions.
    synonyms: bool = True
    head_size: int = 128
    dropout: float = 0.1
