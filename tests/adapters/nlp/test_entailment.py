import sys

import pytest

from control_plane.adapters.nlp.entailment import Entailment
from control_plane.domain.errors import Unavailable

NO_EXTRA = "the extra `entailment` is not installed"


def test_the_model_tells_a_paraphrase_from_a_contradiction():
    pytest.importorskip("transformers", reason=NO_EXTRA)
    premise = "Refunds are available within 30 days of purchase."
    paraphrase, contradiction = Entailment("cross-encoder/nli-deberta-v3-xsmall").scores(
        [(premise, "A purchase can be refunded."), (premise, "Refunds are never available.")]
    )
    assert paraphrase > 0.8
    assert contradiction < 0.1
    assert paraphrase == round(paraphrase, 4)


def test_a_folder_without_a_model_is_named(tmp_path):
    pytest.importorskip("transformers", reason=NO_EXTRA)
    with pytest.raises(Unavailable, match=tmp_path.name):
        Entailment(tmp_path)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(Unavailable, match=r"\.\[entailment\]"):
        Entailment("any")
