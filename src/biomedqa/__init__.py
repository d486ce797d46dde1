"""Biomedical question answering. Importing this package registers its models and pipelines with transformers."""

from . import registry
from .hub import adapters
from .modeling.aoa import AoAReaderForCloze
from .modeling.ensemble import WeightedEnsemble
from .modeling.generator import AnswerGenerator
from .modeling.mention import MentionReader
from .modeling.ranker import SentenceRanker
from .modeling.scibert_max import SciBertMaxReader
from .modeling.span import SpanReader
from .modeling.span_list import ListReader
from .modeling.yesno import YesNoClassifier

__all__ = [
    "AnswerGenerator",
    "AoAReaderForCloze",
    "ListReader",
    "MentionReader",
    "SciBertMaxReader",
    "SentenceRanker",
    "SpanReader",
    "WeightedEnsemble",
    "YesNoClassifier",
]

registry.register()
adapters.register()
