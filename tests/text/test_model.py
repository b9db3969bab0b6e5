import sys

import pytest

from privnb.errors import InputError, MissingExtra
from privnb.text import redact
from tests.support import require, require_module

NAME = "dslim/bert-base-NER"
MISSED = "Money told reporters that he would resign."  # a surname that the rules take for a word


@pytest.fixture(scope="module")
def transformers():
    require_module("torch")
    require_module("transformers")
    import transformers

    return transformers


@pytest.fixture(scope="module")
def tokenizer(transformers):
    try:
        return transformers.AutoTokenizer.from_pretrained(NAME)
    except OSError:
        require(False, f"{NAME} cannot be downloaded")


def save_tiny(transformers, folder, labels, head="ForTokenClassification"):
    """A model with a window of 30 tokens that gives every token the first label."""
    import torch

    config = transformers.BertConfig(
        vocab_size=28_996,
        hidden_size=4,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=4,
        max_position_embeddings=32,
        id2label=dict(enumerate(labels)),
    )
    model = getattr(transformers, f"Bert{head}")(config)
    if hasattr(model, "classifier"):
        model.classifier.weight.data.zero_()
        model.classifier.bias.data = torch.tensor([20.0] + [0.0] * (len(labels) - 1))
    model.save_pretrained(folder)


@pytest.mark.models
def test_a_real_model_adds_a_name_even_at_the_end_of_a_long_text(tokenizer):
    texts = [MISSED, "The wound is clean and dry. " * 75 + MISSED, "", None]
    assert redact(texts)[:2].str.contains("Money").all()

    result = redact(texts, model=NAME)

    assert result.tolist() == [text and text.replace("Money", "[NAME]") for text in texts]


@pytest.mark.models
@pytest.mark.parametrize(("labels", "goes"), [(["I-PER", "O"], True), (["O", "I-PER"], False)])
def test_a_folders_labels_are_read_by_name_and_its_windows_cover_every_word(
    transformers, tokenizer, tmp_path, labels, goes
):
    save_tiny(transformers, tmp_path, labels)
    tokenizer.save_pretrained(tmp_path)
    text = "unbelievably; " * 100

    assert redact(text, model=tmp_path) == ("[NAME] " * 100 if goes else text)


@pytest.mark.models
@pytest.mark.parametrize(
    ("labels", "head"), [(["O", "B-PERCENT"], "ForTokenClassification"), (["O", "B-PER"], "Model")]
)
def test_a_model_that_was_not_trained_on_names_is_refused(transformers, tmp_path, labels, head):
    save_tiny(transformers, tmp_path, labels, head)

    with pytest.raises(InputError, match="not trained to label"):
        redact(MISSED, model=tmp_path)


@pytest.mark.models
def test_a_folder_without_a_model_or_its_tokenizer_is_refused(transformers, tmp_path):
    with pytest.raises(InputError, match="could not be loaded"):
        redact(MISSED, model=tmp_path)
    save_tiny(transformers, tmp_path, ["O", "B-PER"])
    with pytest.raises(InputError, match=r"tokenizer|could not be loaded"):
        redact(MISSED, model=tmp_path)


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)

    with pytest.raises(MissingExtra, match="models"):
        redact(MISSED, model=NAME)
