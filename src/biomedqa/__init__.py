"""Biomedical question answering. Importing this package registers its models and pipelines with transformers."""

import sys
from pkgutil import resolve_name

# `python -m biomedqa` runs this file before __main__.py, with "-m" in place of the program's name.
if sys.argv[:1] == ["-m"] and sys.orig_argv[-len(sys.argv)].removeprefix("-m") == __name__:
    from biomedqa_cli.start import prepare

    prepare()

from . import registry
from .hub import adapters
from .hub.card_files import CardFiles
from .modeling.aoa import AoAReaderForCloze
from .modeling.ensemble import WeightedEnsemble
from .modeling.evidence import EvidenceReader
from .modeling.extraction import FieldExtractor
from .modeling.generator import AnswerGenerator
from .modeling.likelihood import LikelihoodReader
from .modeling.mention import MentionReader
from .modeling.publishing import Publishable
from .modeling.ranker import SentenceRanker
from .modeling.scibert_max import SciBertMaxReader
from .modeling.span import SpanReader
from .modeling.span_list import ListReader
from .modeling.yesno import YesNoClassifier
from .modeling.yesno_voter import YesNoVoter
from .pipelines.pipeline_extraction import ExtractionPipeline

__all__ = [
    "AnswerGenerator",
    "AoAReaderForCloze",
    "EvidenceReader",
    "FieldExtractor",
    "LikelihoodReader",
    "ListReader",
    "MentionReader",
    "SciBertMaxReader",
    "SentenceRanker",
    "SpanReader",
    "WeightedEnsemble",
    "YesNoClassifier",
    "YesNoVoter",
]

registry.register()
adapters.register()
Publishable.cards = CardFiles()
# Found by name on first use, since most programs never need it.
ExtractionPipeline.other_reader = lambda *given: resolve_name(f"{__name__}.literature.other_columns:read_column")(
    *given
)
