"""A cross-encoder's opinion of whether a premise entails a claim. Needs the extra `entailment`."""

import threading
from collections.abc import Sequence
from pathlib import Path

from control_plane.domain.errors import Unavailable

MOST_TOKENS = 512


class Entailment:
    """A model from the Hugging Face hub or from a folder. Loading and scoring both block."""

    def __init__(self, name_or_folder: str | Path) -> None:
        try:
            import torch
            from transformers import AutoModelForSequenceClassification, AutoTokenizer
        except ImportError as error:
            raise Unavailable(
                "an entailment model needs the extra: pip install '.[entailment]'"
            ) from error
        name = str(name_or_folder)
        try:
            # Neither a model's own code nor a pickle is ever run.
            self._model = AutoModelForSequenceClassification.from_pretrained(
                name, trust_remote_code=False, use_safetensors=True, dtype=torch.float32
            ).requires_grad_(False)
            self._tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except Exception as error:  # The hub, the config and the weights each have their own.
            raise Unavailable(f"cannot load the entailment model {name!r}: {error}") from error
        self._label = _entailment_label(name, self._model.config.id2label)
        # The tokenizer holds state, and one call already uses every core.
        self._lock = threading.Lock()

    def scores(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The probability that each `(premise, claim)` is an entailment."""
        # One at a time, so that a score does not depend on the padding that its batch needs.
        return [self._score(premise, claim) for premise, claim in pairs]

    def _score(self, premise: str, claim: str) -> float:
        with self._lock:
            tokens = self._tokenizer(
                premise, claim, truncation=True, max_length=MOST_TOKENS, return_tensors="pt"
            )
            probabilities = self._model(**tokens).logits[0].softmax(dim=0)
        return round(float(probabilities[self._label]), 4)


def _entailment_label(name: str, labels: dict[int, str]) -> int:
    for position, label in labels.items():
        if label.lower() == "entailment":
            return position
    raise Unavailable(f"the model {name!r} has no label 'entailment', only {[*labels.values()]}")
