"""Tiny random encoders with real tokenizers."""

import json
import string

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoTokenizer,
    BertTokenizer,
    PreTrainedTokenizerFast,
    RobertaTokenizer,
)

FAMILIES = ("bert", "roberta", "modernbert")
POSITIONS = 96
TEXT = """the a of in and with is was by to for not no yes which what does patients treated trial dose risk drug gene
warfarin aspirin heparin imatinib insulin metformin bleeding stroke cancer breast lung tumour necrosis factor tnf
interleukin il inhibits blocks reduces causes raised fell receptor kinase target disease cells mice entity"""


def wordpiece_vocabulary():
    characters = string.ascii_lowercase + string.digits
    pieces = [*characters, *string.punctuation, "α", *(f"##{character}" for character in characters), *TEXT.split()]
    return list(dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces]))


def _byte_pairs(specials):
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=460, special_tokens=specials, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator([" " + " ".join(TEXT.split())], trainer)
    return backend


def make_tokenizer(family):
    if family == "bert":
        return BertTokenizer(vocab={piece: index for index, piece in enumerate(wordpiece_vocabulary())})
    if family == "roberta":
        model = json.loads(_byte_pairs(["<s>", "<pad>", "</s>", "<unk>", "<mask>"]).to_str())["model"]
        return RobertaTokenizer(vocab=model["vocab"], merges=[tuple(pair) for pair in model["merges"]])
    # As in ModernBERT, offsets here include a word's leading space.
    names = {"pad": "[PAD]", "unk": "[UNK]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"}
    backend = _byte_pairs(list(names.values()))
    backend.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", pair="[CLS] $A [SEP] $B:0 [SEP]:0", special_tokens=[("[CLS]", 2), ("[SEP]", 3)]
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, **{f"{role}_token": token for role, token in names.items()}
    )


def save_encoder(family, folder, auto_class=AutoModel, **settings):
    """Save a two-layer encoder that reads 96 positions, and return its folder as a string."""
    tokenizer = make_tokenizer(family)
    shape = {
        "vocab_size": len(tokenizer),
        "hidden_size": 16,
        "intermediate_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "max_position_embeddings": POSITIONS,
        "pad_token_id": tokenizer.pad_token_id,
        "initializer_range": 0.2,
    }
    if family == "roberta":
        shape["type_vocab_size"] = 1
    if family == "modernbert":
        shape |= {"local_attention": 16, "bos_token_id": 2, "cls_token_id": 2, "eos_token_id": 3, "sep_token_id": 3}
    torch.manual_seed(0)
    auto_class.from_config(AutoConfig.for_model(family, **shape | settings)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def language_model(encoder, family="llama"):
    """A causal model with an encoder's size and tokenizer, saved beside it."""
    folder, config = f"{encoder}-{family}", AutoConfig.from_pretrained(encoder)
    names = ["vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads"]
    shape = {name: getattr(config, name) for name in (*names, "max_position_embeddings", "initializer_range")}
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(AutoConfig.for_model(family, **shape, tie_word_embeddings=True)).save_pretrained(
        folder
    )
    AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)
    return folder


def reader(model_class, encoder, **settings):
    """A model with a seeded random head, marked as trained so that pipelines take it."""
    if model_class.config_class.model_type == "likelihood-reader":
        encoder = language_model(encoder)
    torch.manual_seed(0)
    return model_class.from_encoder(encoder, trained=True, **settings)
