"""The one table of tasks: their pipeline, their models and their starter."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoModel, AutoModelForQuestionAnswering, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .modeling.aoa import AoAReaderForCloze
from .modeling.base import ReaderModel
from .modeling.ensemble import WeightedEnsemble
from .modeling.generator import AnswerGenerator
from .modeling.mention import MentionReader
from .modeling.ranker import SentenceRanker
from .modeling.scibert_max import SciBertMaxReader
from .modeling.span import SpanReader
from .modeling.span_list import ListReader
from .modeling.yesno import YesNoClassifier
from .pipelines.pipeline_base import ReaderPipeline
from .pipelines.pipeline_cloze import ClozePipeline
from .pipelines.pipeline_factoid import FactoidPipeline
from .pipelines.pipeline_ideal import IdealAnswerPipeline
from .pipelines.pipeline_list import ListPipeline
from .pipelines.pipeline_yesno import YesNoPipeline
from .runtime.cpu_kernels import cpu_kernels


@dataclass(frozen=True)
class Task:
    pipeline: type[ReaderPipeline]
    models: tuple[type[ReaderModel], ...]

    @property
    def starter(self) -> Path:
        return Path(__file__).parent / "starters" / self.pipeline.task_name


TASKS = {
    task.pipeline.task_name: task
    for task in (
        Task(ClozePipeline, (AoAReaderForCloze, SciBertMaxReader, WeightedEnsemble, MentionReader)),
        Task(FactoidPipeline, (SpanReader,)),
        Task(ListPipeline, (ListReader,)),
        Task(YesNoPipeline, (YesNoClassifier,)),
        Task(IdealAnswerPipeline, (SentenceRanker, AnswerGenerator)),
    )
}
MODELS: dict[str, Any] = {model.config_class.model_type: model for task in TASKS.values() for model in task.models}


def register() -> None:
    ReaderPipeline.kernels = cpu_kernels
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
