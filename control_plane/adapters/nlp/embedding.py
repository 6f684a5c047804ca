"""A text's meaning as a vector, from an ONNX model. Needs the extra `embeddings`."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from control_plane.domain.errors import Unavailable

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_WINDOW = 128
"""Tokens at a time. Small models are trained on no more, and longer inputs cost more a token."""
_MOST_CHARACTERS = 4000


class Embedder:
    """A model from the Hugging Face hub or from a folder. Loading and embedding both block."""

    def __init__(self, name_or_folder: str) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or the runtime reports its use to its maker
        try:
            from onnxruntime import InferenceSession, SessionOptions
            from tokenizers import Tokenizer

            files = weights, tokenizer = _files(name_or_folder)
            options = SessionOptions()
            options.intra_op_num_threads = 1  # the pool's size says how many cores it may take
            self._session = InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(tokenizer))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(_WINDOW)
            self._embed("a " * _WINDOW)  # a model that does not fit fails now
        except ImportError as error:
            raise Unavailable(
                "an embedding model needs the extra: pip install '.[embeddings]'"
            ) from error
        except Exception as error:  # The hub, the tokenizer and the runtime each have their own.
            raise Unavailable(
                f"cannot load the embedding model {name_or_folder!r}: {error}"
            ) from error
        self._id = hashlib.sha256(b"".join(map(_digest, files))).hexdigest()[:12]

    def embed(self, texts: Sequence[str]) -> tuple[str, list[list[float]]]:
        """The model's id, a digest of its files, and for each text a vector of length 1."""
        # One at a time, so that a vector does not depend on the rest of its batch.
        return self._id, list(map(self._embed, texts))

    def _embed(self, text: str) -> list[float]:
        import numpy as np

        first, outputs = self._tokenizer.encode(text[:_MOST_CHARACTERS]), []
        for window in (first, *first.overflowing):
            ids = np.array([window.ids])
            known = {"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids}
            inputs = {each.name: known[each.name] for each in self._session.get_inputs()}
            outputs.append(self._session.run(None, inputs)[0][0])
        mean = np.vstack(outputs).mean(axis=0)
        return list(map(float, mean / np.linalg.norm(mean)))


def _files(name: str) -> tuple[Path, Path]:
    if not (folder := Path(name).expanduser()).is_dir():
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils import disable_progress_bars

        disable_progress_bars()
        for weights in _WEIGHTS:
            folder = Path(snapshot_download(name, allow_patterns=[weights, _TOKENIZER]))
            if (folder / weights).exists():
                break
    for weights in _WEIGHTS:
        if (folder / weights).exists():
            return folder / weights, folder / _TOKENIZER
    raise FileNotFoundError(f"it has none of {', '.join(_WEIGHTS)}")


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
