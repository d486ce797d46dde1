"""The one table of tasks. A new task is its model file, its pipeline, its training class and a row here."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from transformers import AutoConfig, AutoModel, AutoModelForQuestionAnswering, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .modeling.aoa import AoAReaderForCloze
from .modeling.base import ReaderModel
from .modeling.ensemble import WeightedEnsemble
from .modeling.evidence import EvidenceReader
from .modeling.extraction import FieldExtractor
from .modeling.generator import AnswerGenerator
from .modeling.likelihood import LikelihoodReader
from .modeling.mention import MentionReader
from .modeling.ranker import SentenceRanker
from .modeling.scibert_max import SciBertMaxReader
from .modeling.span import SpanReader
from .modeling.span_list import ListReader
from .modeling.yesno import YesNoClassifier
from .modeling.yesno_voter import YesNoVoter
from .pipelines.pipeline_base import ReaderPipeline
from .pipelines.pipeline_cloze import ClozePipeline
from .pipelines.pipeline_evidence import EvidencePipeline
from .pipelines.pipeline_extraction import ExtractionPipeline
from .pipelines.pipeline_factoid import FactoidPipeline
from .pipelines.pipeline_ideal import IdealAnswerPipeline
from .pipelines.pipeline_list import ListPipeline
from .pipelines.pipeline_yesno import YesNoPipeline
from .runtime.backends import speed_up


@dataclass(frozen=True)
class Task:
    pipeline: type[ReaderPipeline]
    models: tuple[type[ReaderModel], ...]
    # Its TrainingTask, as "module:class" under biomedqa.training. Answering never imports it.
    training: str
    # The keywords of the call that a model card shows.
    example: dict[str, str | list[str]]
    # What `ask` and BioASQ files call the questions that it answers, if they have such a type.
    question_type: str | None = None
    # By model type, for a model that is trained in another way than the rest.
    training_of: dict[str, str] = field(default_factory=dict)

    @property
    def starter(self) -> Path:
        return Path(__file__).parent / "starters" / self.pipeline.task_name


_PASSAGE = "Imatinib inhibits the BCR-ABL kinase and is the first treatment for chronic myeloid leukaemia."
_ROWS = (
    Task(
        ClozePipeline,
        (AoAReaderForCloze, SciBertMaxReader, WeightedEnsemble, MentionReader, LikelihoodReader),
        training="cloze_task:ClozeTask",
        example={
            "context": "Patients on warfarin had more bleeding than patients on aspirin.",
            "question": "XXXX raises the risk of bleeding.",
            "candidates": ["warfarin", "aspirin"],
        },
        question_type="cloze",
    ),
    Task(
        FactoidPipeline,
        (SpanReader,),
        training="factoid_task:FactoidTask",
        example={"question": "Which kinase does imatinib inhibit?", "context": _PASSAGE},
        question_type="factoid",
    ),
    Task(
        ListPipeline,
        (ListReader,),
        training="list_task:ListTask",
        example={"question": "Which drugs inhibit BCR-ABL?", "context": "Imatinib and dasatinib inhibit BCR-ABL."},
        question_type="list",
    ),
    Task(
        YesNoPipeline,
        (YesNoVoter, YesNoClassifier),
        training="yesno_task:YesNoTask",
        training_of={"yesno-voter": "yesno_voter_task:YesNoVoterTask"},
        example={"question": "Does imatinib inhibit a kinase?", "context": _PASSAGE},
        question_type="yesno",
    ),
    Task(
        IdealAnswerPipeline,
        (SentenceRanker, AnswerGenerator),
        training="ideal_task:IdealTask",
        example={"question": "How does imatinib work?", "context": _PASSAGE},
        question_type="summary",
    ),
    Task(
        EvidencePipeline,
        (EvidenceReader,),
        training="evidence_task:EvidenceTask",
        example={"question": "Does imatinib inhibit a kinase?", "context": _PASSAGE},
    ),
    Task(
        ExtractionPipeline,
        (FieldExtractor,),
        training="extraction_task:ExtractionTask",
        example={
            "context": "We randomised 120 adults with gout to zorbamine (n = 61) or placebo (n = 59) for 12 weeks.",
            "columns": ["sample_size", "comparator", "duration"],
        },
    ),
)
TASKS = {task.pipeline.task_name: task for task in _ROWS}
TASK_OF_TYPE = {task.question_type: name for name, task in TASKS.items() if task.question_type}
MODELS = {model.config_class.model_type: model for task in TASKS.values() for model in task.models}


def _not_about_a_starter(record: logging.LogRecord) -> bool:
    """transformers would print the starter's path, and advise naming a revision. The package's version pins it."""
    message = record.getMessage()
    return not (message.startswith("No model was supplied") and any(str(task.starter) in message for task in _ROWS))


def register() -> None:
    logging.getLogger("transformers.pipelines").addFilter(_not_about_a_starter)
    ReaderPipeline.speed_up = speed_up
    for model_type, model in MODELS.items():
        AutoConfig.register(model_type, model.config_class)
        AutoModel.register(model.config_class, model)
        AutoProcessor.register(model.config_class, model.processor_class)
    for name, task in TASKS.items():
        default = {"model": (str(task.starter), None)}
        takes_squad = issubclass(task.pipeline, FactoidPipeline)
        # Tried in order. AutoModel would load a SQuAD checkpoint without its head, and warn of that.
        loaders = (AutoModelForQuestionAnswering, AutoModel) if takes_squad else (AutoModel,)
        PIPELINE_REGISTRY.register_pipeline(name, task.pipeline, pt_model=loaders, default=default, type="text")
