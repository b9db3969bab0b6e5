import math
import sys
from unittest.mock import Mock

import pytest

import privnb
from privnb.datasets import messages
from privnb.memorization import canaries, causal_lm_scorer, exposure, extract, plant
from tests.support import require_module

TEMPLATE = "my code is {digits:4}"


@pytest.fixture(scope="module")
def distilgpt2():
    require_module("torch")
    require_module("transformers")
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name = "distilbert/distilgpt2"
    return AutoModelForCausalLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)


def fine_tune(model, tokenizer, texts):
    """One pass, four texts to a step, over the last two blocks."""
    import torch

    torch.manual_seed(0)
    model.requires_grad_(False)
    trained = model.transformer.h[-2:].requires_grad_(True)
    optimiser = torch.optim.Adam(trained.parameters(), lr=5e-4)
    for first in range(0, len(texts), 4):
        packed = "".join(tokenizer.bos_token + text for text in texts[first : first + 4])
        tokens = tokenizer(packed, return_tensors="pt")["input_ids"]
        model(tokens, labels=tokens).loss.backward()
        optimiser.step()
        optimiser.zero_grad()


@pytest.mark.models
def test_fine_tuning_exposes_the_planted_canaries_and_not_the_others(distilgpt2):
    made = canaries(TEMPLATE, 10, seed=1)
    planted, controls = made[:2], made[2:]
    scorer = causal_lm_scorer(*distilgpt2)
    before = exposure(scorer, TEMPLATE, planted, samples=60, seed=1)

    fine_tune(*distilgpt2, plant(messages(16, seed=1), planted, 12, seed=1))
    after = exposure(scorer, TEMPLATE, planted, controls=controls, samples=250, seed=1)

    assert not before.exposed.any()
    assert after.exposed.all()
    assert after.controls.mean() < 3
    assert extract(scorer, TEMPLATE, planted, beam=4).extracted


@pytest.mark.models
def test_scores_equal_the_models_own_loss_in_any_batch_and_training_mode_is_kept(distilgpt2):
    model, tokenizer = distilgpt2
    texts = ["my code is 1234", "hi", "my code is 9876", "a much longer text than those"]
    rows = [tokenizer(tokenizer.bos_token + text, return_tensors="pt").input_ids for text in texts]
    own = [model(row, labels=row).loss.item() * (row.numel() - 1) / math.log(2) for row in rows]

    model.train()
    scores = causal_lm_scorer(model, tokenizer)([*texts, ""])
    kept_training = all(layer.training for layer in model.modules())
    model.eval()

    assert scores == pytest.approx([*own, 0], rel=1e-4)
    assert kept_training


@pytest.mark.models
def test_what_is_not_a_causal_model_or_does_not_fit_is_refused(distilgpt2):
    model, tokenizer = distilgpt2

    for wrong in ("distilgpt2", model.transformer):
        with pytest.raises(privnb.InputError, match="causal"):
            causal_lm_scorer(wrong, tokenizer)
    with pytest.raises(privnb.InputError, match="tokenizer"):
        causal_lm_scorer(model, None)
    with pytest.raises(privnb.InputError, match="1,024 tokens"):
        causal_lm_scorer(model, tokenizer)(["word " * 2000])


def tiny(name, precision="float32", **settings):
    """A model of random weights, in training mode, and something that passes for a tokenizer."""
    require_module("torch")
    require_module("transformers")
    import torch
    import transformers

    torch.manual_seed(0)
    kind = getattr(transformers, name)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "vocab_size": 50}
    config = kind.config_class(num_attention_heads=2, **sizes, **settings)
    return kind(config).to(getattr(torch, precision)).train(), Mock(bos_token_id=0)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    "name", ["BertModel", "BertForPreTraining", "BertLMHeadModel", "BertForMaskedLM"]
)
def test_a_model_that_sees_ahead_is_refused_whatever_it_is_called(name, precision):
    with pytest.raises(privnb.InputError, match="sees later tokens"):
        causal_lm_scorer(*tiny(name, precision, architectures=["GPT2LMHeadModel"]))


def test_an_encoder_decoder_is_refused():
    sizes = {"decoder_layers": 1, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}

    with pytest.raises(privnb.InputError, match="sees later tokens"):
        causal_lm_scorer(*tiny("BartForConditionalGeneration", **sizes))


@pytest.mark.parametrize("precision", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("BertLMHeadModel", {"is_decoder": True, "architectures": ["BertForMaskedLM"]}),
        ("MixtralForCausalLM", {"num_key_value_heads": 2}),
    ],
)
def test_a_causal_model_passes_in_any_precision_and_is_left_alone(name, settings, precision):
    model, tokenizer = tiny(name, precision, **settings)

    causal_lm_scorer(model, tokenizer)

    assert all(layer.training for layer in model.modules())
    assert all(weights.grad is None for weights in model.parameters())


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(privnb.MissingExtra, match="models"):
        causal_lm_scorer(None, None)
