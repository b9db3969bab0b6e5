"""Scorers: calling one in batches, checking its scores, and adapting a Hugging Face model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from privnb._checks import check_count, import_extra
from privnb._reporting._notices import count_of
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.memorization._texts import check_texts

Scorer = Callable[[list[str]], Any]

_PROBE_TOKENS = 4  # so many stay, and as many after them are changed
_ROUNDING, _COARSEST_ROUNDING = 1e-5, 0.1  # as shares of the largest value


def _check_scores(returned: Any, count: int) -> np.ndarray:
    try:
        values = returned.tolist() if hasattr(returned, "tolist") else list(returned)
        scores = np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"scorer returned a {type(returned).__name__} that is not a list of numbers. "
            "It must take a list of texts and return one log-perplexity for each."
        ) from None
    if scores.shape != (count,):
        raise InputError(
            f"scorer was given {count_of(count, 'text')} and returned scores of the wrong length "
            f"or shape, {scores.shape}. It must return one log-perplexity for each text."
        )
    if unusable := int((np.isnan(scores) | np.isneginf(scores)).sum()):
        raise InputError(
            f"scorer returned NaN or minus infinity for {count_of(unusable, 'text')}, which cannot "
            "be ranked. Return a log-perplexity: low for a likely text, infinite if impossible."
        )
    return scores


def make_batch_scorer(
    scorer: Any, batch_size: Any
) -> Callable[[Sequence[str], Progress], np.ndarray]:
    """Wrap ``scorer`` to take any number of texts, and to advance a progress line."""
    if not callable(scorer):
        raise InputError(
            "scorer must be a function from a list of texts to their log-perplexities. "
            "ngram(texts) and causal_lm_scorer(model, tokenizer) each make one."
        )
    size = check_count(batch_size, "batch_size")

    def score(texts: Sequence[str], progress: Progress) -> np.ndarray:
        scores = np.empty(len(texts))
        for first in range(0, len(texts), size):
            batch = list(texts[first : first + size])
            count = len(batch)
            scores[first : first + count] = _check_scores(scorer(batch), count)
            progress.advance(count)
        return scores

    return score


@contextmanager
def _evaluating(model: Any) -> Iterator[None]:
    """Switch dropout off, and leave every layer as it was, since training may be under way."""
    modes = [(layer, layer.training) for layer in model.modules()]
    model.eval()
    try:
        yield
    finally:
        for layer, training in modes:
            layer.training = training


def _tokens(texts: list[str], model: Any, tokenizer: Any) -> list[list[int]]:
    """Tokenize with an opening token, so that the first word is scored too, and no closing one."""
    special = (tokenizer.bos_token_id, tokenizer.eos_token_id)
    opening = [token for token in special if token is not None][:1]
    rows = [opening + row for row in tokenizer(texts, add_special_tokens=False)["input_ids"]]
    limit = getattr(model.config, "max_position_embeddings", None)
    if limit and max(map(len, rows)) > limit:
        raise InputError(f"A text is longer than the model's {limit:,} tokens. Shorten it.")
    return rows


def _batches(rows: list[list[int]], most_tokens: int) -> Iterator[np.ndarray]:
    """Yield positions of rows of one length, which need no padding."""
    lengths = np.array([len(row) for row in rows])
    for length in np.unique(lengths[lengths > 1]):
        same, size = np.flatnonzero(lengths == length), max(most_tokens // length, 1)
        yield from (same[first : first + size] for first in range(0, len(same), size))


def _logits(model: Any, tokens: Any) -> Any:
    return model(input_ids=tokens, attention_mask=tokens.new_ones(tokens.shape)).logits


def _depends_on_later_tokens(model: Any, tokens: Any, torch: Any) -> bool:
    """Whether any gradient flows from the first half's output back to the second half's input."""
    embedded = []

    def watch(_layer: Any, _inputs: Any, output: Any) -> Any:
        embedded.append(output.detach().requires_grad_())
        return embedded[-1].clone()

    half = tokens.shape[1] // 2
    with model.get_input_embeddings().register_forward_hook(watch), torch.enable_grad():
        output = _logits(model, tokens)[0, :half].float().max(-1).values.sum()
        [gradient] = torch.autograd.grad(output, embedded[0])
    sizes = gradient.float().abs().reshape(tokens.shape[1], -1).sum(-1)
    return bool(sizes[half:].max() > _ROUNDING * sizes[:half].max())


def _is_causal(model: Any, torch: Any) -> bool:
    """Whether it predicts tokens, and what it says at one place ignores the tokens after it.

    No class or setting tells: BERT and its kin load as causal models, and still look both ways.
    """
    with _evaluating(model), torch.inference_mode(False), torch.no_grad():
        try:
            vocabulary = model.get_input_embeddings().weight.shape[0]
            drawn = np.random.default_rng(0).integers(vocabulary, size=(1, 2 * _PROBE_TOKENS))
            tokens = torch.tensor(drawn, device=model.device)
            altered = tokens.clone()
            altered[:, _PROBE_TOKENS:] = (tokens[:, _PROBE_TOKENS:] + 1) % vocabulary
            # One at a time and of one length, so that both are rounded alike in any precision.
            first, second = (_logits(model, text)[0].float() for text in (tokens, altered))
        except (AttributeError, NotImplementedError, TypeError, ValueError):
            return False  # it gives no logits, or needs other inputs, as an encoder-decoder does
        if first.ndim != 2 or first.shape[1] < vocabulary / 2:
            return False  # it labels texts or words
        first, second = (each[:_PROBE_TOKENS].nan_to_num(0, 0, 0) for each in (first, second))
        if torch.equal(first, second):
            return True
        # A mixture of experts batches tokens by their content, which can move the last few bits.
        if (first - second).abs().max() > _COARSEST_ROUNDING * first.abs().max():
            return False
        try:
            return not _depends_on_later_tokens(model, tokens, torch)
        except (IndexError, RuntimeError):
            # Quantised weights give no gradient, and BART never runs its nominal embedding layer.
            eps = torch.finfo(model.dtype).eps
            return bool((first - second).abs().max() <= max(eps, _ROUNDING) * first.abs().max())


def causal_lm_scorer(model: Any, tokenizer: Any, *, batch_tokens: int = 1024) -> Scorer:
    """Make a scorer from a Hugging Face causal language model and its tokenizer.

    This needs the ``models`` extra.

    Parameters
    ----------
    model, tokenizer
        You load both; privnb downloads nothing. A model that sees later tokens is refused.
        The scorer uses the weights as they are when it is called, on the model's device.
    batch_tokens
        How many tokens the model is given at a time.

    Returns
    -------
    callable
        Gives each text minus the base-2 logarithm of its probability: a sum over tokens and not a
        mean, since the fillings of one template differ in their number of tokens.

    Examples
    --------
    For a model saved in a folder::

        model = transformers.AutoModelForCausalLM.from_pretrained(folder)
        scorer = causal_lm_scorer(model, transformers.AutoTokenizer.from_pretrained(folder))
    """
    torch = import_extra("torch", "models")
    batch_tokens = check_count(batch_tokens, "batch_tokens")
    if not (isinstance(model, torch.nn.Module) and _is_causal(model, torch)):
        raise InputError(
            "model must be a causal language model, which predicts each token from the earlier "
            f"ones alone. This {type(model).__name__} sees later tokens, or predicts none. Load a "
            "model that was trained left to right, such as GPT-2, with "
            "transformers.AutoModelForCausalLM.from_pretrained."
        )
    if not (callable(tokenizer) and hasattr(tokenizer, "bos_token_id")):
        raise InputError(
            f"tokenizer must be the model's tokenizer, not a {type(tokenizer).__name__}. "
            "Load it with transformers.AutoTokenizer.from_pretrained."
        )

    def scorer(texts: list[str]) -> np.ndarray:
        texts = check_texts(texts)
        rows = _tokens(texts, model, tokenizer) if texts else []
        nats = np.zeros(len(rows))
        with _evaluating(model), torch.no_grad():
            for batch in _batches(rows, batch_tokens):
                tokens = torch.tensor([rows[place] for place in batch], device=model.device)
                logits = _logits(model, tokens[:, :-1])
                targets = tokens[:, 1:, None].to(logits.device)
                chosen = logits.float().log_softmax(-1).gather(-1, targets)
                nats[batch] = (-chosen.sum((1, 2))).tolist()
        return nats / np.log(2)

    return scorer
