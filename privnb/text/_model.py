"""Names found by a Hugging Face model that labels tokens."""

import os
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from privnb._checks import import_extra
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.text._spans import KIND, as_spans

# Far below a half, since a missed name costs more than a lost word.
_LEAST_PROBABILITY = 0.02
_PERSON = re.compile(
    r"(?:[BIELSU][-_])?(?:PERS?|PERSON|PATIENT|STAFF|DOCTOR|HCW"
    r"|(?:FIRST|LAST|MIDDLE|GIVEN|FAMILY|FULL|SUR|USER)?_?NAME)(?:[-_].*|\d)?",
    re.I,
)
_LONGEST_WINDOW = 512
_BATCH_TOKENS = 2_048
_BATCH_TEXTS = 512
_EXAMPLE = "such as model='dslim/bert-base-NER'"


class NameModel:
    """A model, its tokenizer, and which of its labels mean a person."""

    def __init__(self, model: Any) -> None:
        if not isinstance(model, str | os.PathLike):
            raise InputError(
                f"model must be a Hugging Face name or a folder, {_EXAMPLE}, not a "
                f"{type(model).__name__}. Save a loaded model with save_pretrained(folder)."
            )
        self._torch = import_extra("torch", "models")
        transformers = import_extra("transformers", "models")
        name = os.path.expanduser(model)  # noqa: PTH111 (a name on the hub is not a path)

        def load(loader: Any, **options: Any) -> Any:
            try:
                return loader.from_pretrained(name, trust_remote_code=False, **options)
            except (OSError, ValueError) as error:
                raise InputError(
                    f"The model {name!r} could not be loaded. Pass a folder made by "
                    f"save_pretrained or, with a connection, a Hugging Face name, {_EXAMPLE}."
                ) from error

        config = load(transformers.AutoConfig)
        self._labels = [at for at, label in config.id2label.items() if _PERSON.fullmatch(label)]
        self._model, loading = load(
            transformers.AutoModelForTokenClassification, output_loading_info=True
        )
        if not self._labels or loading["missing_keys"]:
            raise InputError(
                f"The model {name!r} was not trained to label people's names. Use one for "
                f"named-entity recognition, {_EXAMPLE}."
            )
        self._tokenizer = load(transformers.AutoTokenizer)
        if not self._tokenizer.is_fast or len(self._tokenizer) < config.vocab_size / 2:
            raise InputError(
                f"The model {name!r} lacks a tokenizer that says where each token lies. Save its "
                "fast tokenizer in the same folder, with tokenizer.save_pretrained(folder)."
            )
        positions = getattr(config, "max_position_embeddings", _LONGEST_WINDOW + 2) - 2
        self._window = min(self._tokenizer.model_max_length, positions, _LONGEST_WINDOW)

    def _search(self, texts: list[str], offsets: np.ndarray, progress: Progress) -> Iterator[Any]:
        windows = self._tokenizer(
            texts,
            truncation=True,
            max_length=self._window,
            stride=self._window // 4,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        lengths = np.array([len(ids) for ids in windows["input_ids"]])
        for length in np.unique(lengths):  # windows of one length need no padding
            same, size = np.flatnonzero(lengths == length), max(_BATCH_TOKENS // length, 1)
            for batch in np.split(same, range(size, len(same), size)):
                ids = self._torch.tensor([windows["input_ids"][at] for at in batch])
                with self._torch.inference_mode():
                    chances = self._model(input_ids=ids).logits.float().softmax(-1).numpy()
                named = chances[..., self._labels].sum(-1) >= _LEAST_PROBABILITY
                for row, token in np.argwhere(named):
                    start, end = windows["offset_mapping"][batch[row]][token]
                    offset = offsets[windows["overflow_to_sample_mapping"][batch[row]]]
                    if end > start:
                        yield offset + start, offset + end, KIND["NAME"]
                progress.advance(len(texts) * len(batch) / len(lengths))

    def spans(self, texts: list[str], offsets: np.ndarray) -> np.ndarray:
        """The spans of the tokens that may be part of a name. Long texts are read in windows."""
        spans = [as_spans([])]
        with Progress("Running the model", len(texts)) as progress:
            for at in range(0, len(texts), _BATCH_TEXTS):
                batch = slice(at, at + _BATCH_TEXTS)
                spans.append(as_spans(self._search(texts[batch], offsets[batch], progress)))
        return np.concatenate(spans)
