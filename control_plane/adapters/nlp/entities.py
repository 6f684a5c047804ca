"""People's names and postal addresses, found by Presidio. It is the optional extra `entities`."""

from collections.abc import Sequence

from control_plane.detect.sensitive.spans import Span, merged
from control_plane.domain.errors import Unavailable

_TYPES = {"PERSON": "person", "LOCATION": "address"}
_CHUNK = 20_000  # spaCy's memory grows with the text, and it refuses a very long one

# A language model knows towns. A street and its number are better told by their shape.
_STREETS = {
    "english": r"\b\d{1,6}[A-Za-z]? (?:[\w.'-]{1,20} ){1,3}"
    r"(?:Street|St|Avenue|Ave|Road|Rd|Drive|Dr|Lane|Ln|Boulevard|Blvd|Way|Court|Ct|Place|Square)\b",
    "spanish": r"\b(?:Calle|C/|Avenida|Avda\.?|Plaza|Paseo|Camino|Carretera) "
    r"(?:[\w.'-]{1,20},? ){1,5}(?:n[.º°o]{1,2} ?)?\d{1,5}\b",
}


class Entities:
    def __init__(self, model: str) -> None:
        """`model` is an installed spaCy pipeline, or a folder that holds one."""
        try:
            import presidio_analyzer as presidio
            import spacy
            from presidio_analyzer.nlp_engine import SpacyNlpEngine
            from presidio_analyzer.predefined_recognizers import SpacyRecognizer
        except ImportError:
            raise Unavailable("ESCLUSA_ENTITY_MODEL needs the extra `entities`.") from None
        try:
            pipeline = spacy.load(model)  # Presidio's own loader would download what is missing
        except OSError:
            raise Unavailable(
                f"There is no spaCy pipeline {model}. Try: python -m spacy download en_core_web_sm"
            ) from None

        self._language = language = pipeline.lang or "en"
        engine = SpacyNlpEngine([{"lang_code": language, "model_name": model}])
        engine.nlp = {language: pipeline}
        streets = presidio.PatternRecognizer(
            "LOCATION",
            supported_language=language,
            patterns=[presidio.Pattern(name, shape, 0.6) for name, shape in _STREETS.items()],
        )
        recognizers = [SpacyRecognizer(supported_language=language), streets]
        registry = presidio.RecognizerRegistry(recognizers, supported_languages=[language])
        self._analyzer = presidio.AnalyzerEngine(registry, engine, supported_languages=[language])

    def find(self, text: str) -> Sequence[Span]:
        return merged(
            Span(_TYPES[found.entity_type], start + found.start, start + found.end)
            for start in range(0, len(text), _CHUNK)
            # Chunks overlap, so that nothing is cut in two in both of them.
            for found in self._analyzer.analyze(
                text[start : start + _CHUNK + 200], self._language, list(_TYPES)
            )
        )
