import hashlib
import json
import re
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from control_plane.detect.sensitive.masking import Masker, is_masked, mask_text
from control_plane.detect.sensitive.privacy import find_sensitive

KEY = "sk-" + "aB3dE6gH9jK2mN5pQ8sT1vW4"
AWKWARD = 'pä"ss\\wörd/1'


def fingerprint(secret):
    return hashlib.sha256(secret.encode()).hexdigest()[:8]


def masker_of(value):
    return Masker.of(value, fingerprint=fingerprint)


def masked(value):
    return masker_of(value).value(value)


def mask(type_, secret):
    return f"[masked:{type_}:{fingerprint(secret)}]"


def test_a_clean_value_is_stored_as_it_is():
    value = {"email": "ana@example.com", "n": [0, 1.5, True, None], "raw": '{ "a" :1.0 }'}
    assert not masker_of(value).found
    assert masked(value) == value
    assert not is_masked(value)


def test_credentials_are_masked_in_values_and_in_keys():
    value = {KEY: [f"use {KEY} here"]}
    assert masker_of(value).found
    assert masked(value) == {mask("api_key", KEY): [f"use {mask('api_key', KEY)} here"]}
    assert is_masked(masked(value))


@pytest.mark.parametrize(
    "name",
    ["password", "DB_PASSWORD", "password_confirmation", "apiKey", "client_secret", "access_token"],
)
def test_a_value_is_a_secret_if_its_key_says_so(name):
    for value in ({name: "plain"}, {name: ["plain"]}, json.dumps({name: ["plain"]})):
        assert "plain" not in json.dumps(masked(value))


def test_a_header_is_a_secret_in_either_layout_and_a_payments_authorization_is_not():
    headers = [{"Authorization": "Token plain"}, {"name": "X-Api-Key", "value": "other"}]
    assert not re.search("plain|other", json.dumps(masked(headers)))
    assert masked({"authorization": "A1B2C3"}) == {"authorization": "A1B2C3"}


@pytest.mark.parametrize("spell", [lambda value: value, json.dumps])
@pytest.mark.parametrize(
    "pair",
    [
        {"name": "DB_PASSWORD", "value": "plain"},
        {"value": "plain", "name": "DB_PASS"},
        {"ParameterKey": "ApiKey", "ParameterValue": "plain"},
    ],
)
def test_a_pair_is_a_secret_if_its_own_name_says_so(pair, spell):
    stored = json.dumps(masked(spell([{"value": "kept"}, pair, {"name": "HOST", "value": "db"}])))
    assert re.findall(r"plain|kept|\bdb\b", stored) == ["kept", "db"]


@pytest.mark.parametrize("name", ["idempotencyKey", "page_token", "nextPageToken", "tokens", "key"])
def test_keys_that_only_sound_secret_are_left_alone(name):
    value = {name: "9f8e7d6c5b4a39281706f5e4"}
    assert masked([value, json.dumps(value)]) == [value, json.dumps(value)]


@pytest.mark.parametrize(
    "spell", [str, repr, json.dumps, lambda s: json.dumps(json.dumps(s)), lambda s: quote(s, "")]
)
def test_a_secret_is_absent_from_every_representation(spell):
    text = masker_of({"password": AWKWARD}).text(f"refused {spell(AWKWARD)} twice")
    assert mask("password", AWKWARD) in text
    assert "rd" not in text.replace("password", "")


def test_a_secret_found_later_is_masked_throughout_that_value():
    value = ["refused hunter22", {"password": "hunter22"}]
    assert "hunter22" not in json.dumps(masker_of({}).value(value))


def test_a_short_password_does_not_shred_other_text():
    masker = masker_of([{"password": "an"}, {"password": "pass"}])
    assert masker.text("an answer for a passenger") == "an answer for a passenger"
    assert masker.text("tried pass") == f"tried {mask('password', 'pass')}"
    assert masker.text("refused 'an'") == f"refused {mask('password', 'an')}"
    assert masker.value({"password": "an"}) == {"password": mask("password", "an")}


def test_the_password_password_keeps_the_name_of_its_field():
    assert masked({"password": "password"}) == {"password": mask("password", "password")}


def test_json_in_a_string_still_parses():
    text = json.dumps({"body": json.dumps({"password": AWKWARD, "passcode": 123456, "n": 1})})
    assert json.loads(json.loads(masked(text))["body"]) == {
        "password": mask("password", AWKWARD),
        "passcode": mask("password", "123456"),
        "n": 1,
    }


def test_neither_a_repeated_key_nor_an_escape_hides_a_secret():
    assert "first" not in masked('{"password": "first", "password": "second"}')
    assert json.loads(masked(f'["\\u0073{KEY[1:]}"]')) == [mask("api_key", KEY)]


def test_what_a_database_would_refuse_is_replaced():
    value = {"a\0": "b\ud800", "n": [float("nan"), float("inf"), float("-inf")]}
    assert masked(value) == {"a\ufffd": "b\ufffd", "n": ["NaN", "Infinity", "-Infinity"]}


def test_keys_that_mask_alike_keep_both_values():
    assert list(masked({"a\0": 1, "a\ud800": 2}).values()) == [1, 2]


def test_hidden_spans_go_without_a_fingerprint_and_only_in_the_new_masker():
    text = "card 4111 1111 1111 1111"
    masker = masker_of(text)
    hiding = masker.hiding(text, find_sensitive(text))
    assert hiding.value([text, 4111111111111111, "[4111111111111111]"]) == [
        "card [masked:card]",
        "[masked:card]",
        '["[masked:card]"]',
    ]
    assert masker.text(text) == text


def test_logs_are_masked_without_a_fingerprint():
    assert mask_text(f"401 for {KEY}\0") == "401 for [masked:api_key]\ufffd"


def test_a_masker_does_not_print_its_secrets():
    assert KEY not in repr(masker_of(KEY))


def test_each_of_many_secrets_keeps_its_own_mask():
    secrets = [f"hunter-{number}-x" for number in range(2000)]
    masker = masker_of([{"password": secret} for secret in secrets])
    assert masker.text(" ".join(secrets)).split() == [mask("password", s) for s in secrets]


def test_a_text_too_costly_to_search_is_hidden_whole():
    masker = masker_of([{"password": "b" + "a" * length} for length in range(8, 200)])
    assert masker.text("a" * 5000) == "[masked:secret]"


FRAGMENTS = [KEY, AWKWARD, "password=", "Bearer ", "masked", "[masked:jwt]", *" \"'\\:\0\ud800"]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=6).map("".join)
values = st.recursive(
    texts | st.integers() | st.floats() | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.just("password") | texts, inner, max_size=3)
        | inner.map(json.dumps)
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None)
@given(values)
def test_masking_is_idempotent_and_its_result_storable(value):
    masker = masker_of(value)
    once = masker.value(value)
    assert masker.value(once) == once
    assert masked(once) == once
    json.dumps(once, allow_nan=False, ensure_ascii=False).encode()


@settings(derandomize=True, deadline=None)
@given(values)
def test_masked_json_parses_and_has_lost_its_key(value):
    text = json.dumps([value, KEY], default=str)
    assert json.loads(masked(text))
    assert KEY not in masked(text)
