"""Each reader against a slow, literal version of the paper's equations."""

import itertools

import pytest
import tiny
import torch
from cloze_samples import FILLER, PLAIN, ROW, scores
from torch import nn
from transformers import pipeline

from biomedqa import AoAReaderForCloze, SciBertMaxReader, WeightedEnsemble

SENTENCES = ["The breast cancer risk fell.", "No dose was raised.", "A lung cancer drug blocks breast cancer in mice."]
NAMES = ["breast cancer", "lung cancer", "mice"]
ITEM = {"context": " ".join(SENTENCES), "question": "The drug blocks XXXX in mice.", "candidates": NAMES}
LONG = ITEM | {"context": SENTENCES[0] + " " + FILLER * 9 + SENTENCES[2]}


def answer(model, item):
    # Beside a longer question, so that padding would show.
    return scores(pipeline("cloze-qa", model=model)([item, PLAIN | {"context": FILLER * 3 + PLAIN["context"]}])[0])


def question_ids(tokenizer):
    left, right = (tokenizer(part, add_special_tokens=False).input_ids for part in ("The drug blocks", " in mice."))
    return [*left, tokenizer.mask_token_id, *right]


def embed(model, context, question):
    """Eq. 3-5: the context's states and the question's, from one unpadded sequence."""
    tokenizer = model.processor.tokenizer
    family = model.config.text_config.model_type
    separators = [tokenizer.sep_token_id] * (2 if family == "roberta" else 1)
    first = [tokenizer.cls_token_id, *context, *separators]
    ids = torch.tensor([[*first, *question, tokenizer.sep_token_id]])
    if isinstance(model.encoder, nn.Embedding):
        states = model.encoder(ids)[0]
    else:
        segments = (
            {"token_type_ids": (torch.arange(ids.shape[1]) >= len(first)).long()[None]} if family == "bert" else {}
        )
        states = model.encoder(ids, **segments).last_hidden_state[0]
    return states[1 : 1 + len(context)], states[len(first) : -1]


def mention_tokens(encoding, text, name):
    starts = [at for at in range(len(text)) if text.startswith(name, at)]
    return [sorted({encoding.char_to_token(at + step) for step in range(len(name))} - {None}) for at in starts]


def bidirectional(two_way, states):
    """Eq. 6-8, on torch's own bidirectional GRU."""
    gru = nn.GRU(two_way.rightward.input_size, two_way.rightward.hidden_size, bidirectional=True)
    reverse = {f"{name}_reverse": value for name, value in two_way.leftward.state_dict().items()}
    gru.load_state_dict(two_way.rightward.state_dict() | reverse)
    return gru(states)


@torch.no_grad()
def literal_aoa(model, item):
    config, tokenizer = model.config, model.processor.tokenizer
    encoding, question = tokenizer(item["context"], add_special_tokens=False), question_ids(tokenizer)
    ids, rows = encoding.input_ids, []
    for window in model.processor.encode(model.processor.read(item)).windows:
        context_states, question_states = embed(model, ids[window.first : window.last], question)
        h_context, _ = bidirectional(model.context_gru, context_states)
        h_question, final = bidirectional(model.question_gru, question_states)
        against = h_question if config.attention == "over-attention" else [final.flatten()]
        for i in range(window.own_first, window.own_last):
            rows.append([h_context[i - window.first] @ h for h in against])  # Eq. 9
    match = torch.tensor(rows, dtype=torch.float64)
    assert len(match) == len(ids)
    alpha = torch.stack([match[:, t].softmax(0) for t in range(match.shape[1])])  # Eq. 10-11
    beta = sum(match[t].softmax(0) for t in range(len(match))) / len(match)  # Eq. 12-13
    s = (alpha.T @ beta).tolist()  # Eq. 14
    f1, f2 = ({"sum": sum, "max": max}[name] for name in (config.token_aggregation, config.occurrence_aggregation))
    totals = {}
    for name in NAMES:
        own = [i for mention in mention_tokens(encoding, item["context"], name) for i in mention]
        among = own if config.matching == "mentions" else range(len(ids))
        totals[name] = f1(f2(s[i] for i in among if ids[i] == t) for t in {ids[i] for i in own})  # Eq. 15
    return {name: total / sum(totals.values()) for name, total in totals.items()}


@torch.no_grad()
def literal_scibert_max(model):
    tokenizer = model.processor.tokenizer
    question, best = question_ids(tokenizer), dict.fromkeys(NAMES, -torch.inf)
    for number, sentence in enumerate(SENTENCES):
        sentence = " " * bool(number) + sentence
        encoding = tokenizer(sentence, add_special_tokens=False)
        states, question_states = embed(model, encoding.input_ids, question)
        blank = question_states[question.index(tokenizer.mask_token_id)]
        hidden, _, out = model.scorer
        for name in NAMES:
            for mention in mention_tokens(encoding, sentence, name):
                best[name] = max(best[name], out(hidden(torch.cat([states[mention[0]], blank])).relu()).item())
    return dict(zip(NAMES, torch.tensor(list(best.values())).softmax(0).tolist(), strict=True))


@pytest.mark.parametrize("item", [ITEM, LONG], ids=["one window", "several windows"])
def test_aoa_on_each_encoder(encoder, item):
    model = tiny.reader(AoAReaderForCloze, encoder, gru_size=8)
    assert (len(model.processor([item])["window_lengths"]) > 1) == (item is LONG)
    assert answer(model, item) == pytest.approx(literal_aoa(model, item), abs=1e-5)


def test_aoa_aggregations_and_literal_matching(bert):
    seen = set()
    for occurrence, token, matching in itertools.product(("sum", "max"), ("sum", "max"), ("mentions", "pieces")):
        settings = {"occurrence_aggregation": occurrence, "token_aggregation": token, "matching": matching}
        model = tiny.reader(AoAReaderForCloze, bert, gru_size=8, **settings)
        found = answer(model, ITEM)
        assert found == pytest.approx(literal_aoa(model, ITEM), abs=1e-5)
        seen.add(round(found["lung cancer"], 5))
    assert len(seen) >= 6


@pytest.mark.parametrize("attention", ["over-attention", "sum"])
def test_older_baselines_use_word_embeddings_alone(bert, attention):
    model = tiny.reader(AoAReaderForCloze, bert, gru_size=8, embeddings="static", attention=attention)
    assert [name for name in model.state_dict() if name.startswith("encoder")] == ["encoder.weight"]
    for item in (ITEM, LONG):
        assert answer(model, item) == pytest.approx(literal_aoa(model, item), abs=1e-5)


def test_scibert_max_on_each_encoder(encoder):
    model = tiny.reader(SciBertMaxReader, encoder)
    assert answer(model, ITEM) == pytest.approx(literal_scibert_max(model), abs=1e-5)
    # The sentence with no candidate is never encoded.
    assert len(model.processor([ITEM])["window_lengths"]) == 2


@torch.no_grad()
def test_ensemble_of_readers_with_different_tokenizers(encoders):
    first = tiny.reader(AoAReaderForCloze, encoders["bert"], gru_size=8)
    second = tiny.reader(SciBertMaxReader, encoders["roberta"])
    model = WeightedEnsemble.from_members(first, second, trained=True)
    nn.init.normal_(model.weighting[-1].weight)
    a, b = literal_aoa(first, ITEM), literal_scibert_max(second)
    hidden, _, out = model.weighting
    logits = []
    for name in NAMES:  # Eq. 16
        own = torch.tensor([a[name], b[name]])
        row = torch.cat([own.log(), own, torch.tensor([max(a.values()), max(b.values())])])
        logits.append(own.log().mean() + out(hidden(row).tanh()))
    expected = dict(zip(NAMES, torch.cat(logits).softmax(0).tolist(), strict=True))
    assert answer(model, ITEM) == pytest.approx(expected, abs=1e-4)


def test_loss_is_the_log_likelihood_of_the_normalised_scores(bert):
    model = tiny.reader(AoAReaderForCloze, bert)
    loss = model(**model.processor([ROW], with_labels=True)).loss
    assert loss.neg().exp().item() == pytest.approx(answer(model, ROW)["@entity12"], abs=1e-5)


@pytest.mark.parametrize(
    ("mode", "item", "text"),
    [
        ("names", ROW, "patients treated with warfarin had breast cancer . The lung cancer risk"),
        ("identifiers", ROW, ROW["abstract"]),
        ("identifiers", PLAIN, "Patients treated with @entity0 had @entity1. @entity2 fell. The dose of @entity0 was"),
    ],
)
def test_entity_mode_decides_what_the_encoder_reads(bert, mode, item, text):
    processor = tiny.reader(SciBertMaxReader, bert, entity_mode=mode).processor
    assert processor.tokenize(processor.read(item)).text.startswith(text)
