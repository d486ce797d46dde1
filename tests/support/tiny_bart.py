"""A tiny random BART with a real tokenizer."""

import tiny
import torch
from transformers import BartConfig, BartForConditionalGeneration


def save_bart(folder):
    tokenizer = tiny.make_tokenizer("roberta")
    shape = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    sides = {f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in shape.items()}
    config = BartConfig(
        vocab_size=len(tokenizer), d_model=32, max_position_embeddings=tiny.POSITIONS, init_std=0.2, **sides
    )
    torch.manual_seed(0)
    BartForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
