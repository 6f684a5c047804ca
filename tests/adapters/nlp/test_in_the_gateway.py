import pytest

from control_plane.adapters.nlp.entities import Entities
from control_plane.domain.errors import Unavailable
from tests.support.api import codes
from tests.support.gateway import policy_directory, running

MANIFEST = """
agents: {support: {sources: ["*"], claims: strict}}
sources: {"*": {shared: true}}
memory: {rules: [{privacy: personal, action: redact}]}
"""


@pytest.fixture
def pipeline(tmp_path):
    """A real spaCy pipeline, small enough to make here: it knows one name."""
    spacy = pytest.importorskip("spacy", reason="the extra `entities` is not installed")
    made = spacy.blank("en")
    made.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": "Don Quixote"}])
    made.to_disk(tmp_path / "pipeline")
    return str(tmp_path / "pipeline")


def test_names_and_addresses_are_personal_data(sqlite, tmp_path, pipeline):
    with running(
        sqlite, policy_directory(tmp_path / "p", MANIFEST), entity_model=pipeline
    ) as gateway:
        check = gateway.api.run().remember("Don Quixote: 12 Windmill Road, or Calle del Molino, 3.")
    assert check["content"] == "[person]: [address], or [address]."


def test_a_missing_pipeline_is_named_and_never_downloaded(pipeline):
    with pytest.raises(Unavailable, match="no spaCy pipeline nothing_here"):
        Entities("nothing_here")


def test_the_entailment_score_is_recorded_so_that_explaining_needs_no_model(sqlite, tmp_path):
    pytest.importorskip("transformers", reason="the extra `entailment` is not installed")
    directory = policy_directory(tmp_path / "p", MANIFEST)
    with running(
        sqlite, directory, entailment_model="cross-encoder/nli-deberta-v3-xsmall"
    ) as gateway:
        run = gateway.api.run()
        run.retrieve("kb/a", content="Refunds are paid within 30 days of the purchase.")
        assert codes(run.answer("A refund is paid within 30 days [1].")) == []
        [score] = run.events()[-2]["payload"]["derived"]["entailment"]
    with running(sqlite, directory) as gateway:
        explained = gateway.api.get(f"{run.path}/explanation")["items"][-1]
    assert explained["input"]["answer"]["claims"][0]["entailment"] == score > 0.5
