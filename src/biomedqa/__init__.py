"""Biomedical question answering. Importing this package registers its models and pipelines with transformers."""

from . import registry
from .hub import adapters
from .modeling.modeling_aoa import AoAReaderForCloze
from .modeling.modeling_ensemble import WeightedEnsemble
from .modeling.modeling_generator import AnswerGenerator
from .modeling.modeling_list import ListReader
from .modeling.modeling_mention import MentionReader
from .modeling.modeling_ranker import SentenceRanker
from .modeling.modeling_scibert_max import SciBertMaxReader
from .modeling.modeling_span import SpanReader
from .modeling.modeling_yesno import YesNoClassifier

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
