"""Span and list readers whose scores are set by hand, over real tokenizers."""

import numpy as np
import tiny
import torch
from transformers import pipeline

from biomedqa.modeling.span import SpanReaderOutput


def pointing(model_class, encoder, phrases, **settings):
    """A pipeline whose network gives each of `phrases` its logit wherever a window shows it whole."""
    pipe = pipeline(model_class.config_class.task, model=tiny.reader(model_class, encoder, **settings))
    tags = getattr(pipe.model.config, "tags", "")

    def forward(encoded):
        rows = [
            _window_logits(passage, window, phrases, tags)
            for question in encoded
            for passage in question.passages
            for window in passage.windows
        ]
        logits = torch.from_numpy(np.concatenate(rows)).float()
        return SpanReaderOutput(span_logits=logits[:, :2], tag_logits=logits[:, 2:])

    pipe._forward = forward
    return pipe


def _window_logits(passage, window, phrases, tags):
    logits = np.full((len(window), 2 + len(tags)), -12.0)
    logits[0, :2] = 0
    logits[:, 2:3] = 0
    shift = window.passage_at - window.first
    for phrase, logit in phrases.items():
        start = passage.text.find(phrase)
        while start >= 0:
            first, last = passage.tokens.covering(start, start + len(phrase))
            if window.first <= first and last <= window.last:
                logits[first + shift, 0] = logits[last - 1 + shift, 1] = logit
                if tags:
                    logits[first + shift + (tags == "OIB") : last + shift, 3] = 2 * logit
                    logits[first + shift, 1 + len(tags)] = 2 * logit
            start = passage.text.find(phrase, start + 1)
    return logits
