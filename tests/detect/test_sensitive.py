import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from control_plane.detect.sensitive.privacy import Span, find_sensitive, holds_sensitive, privacy_of
from control_plane.detect.sensitive.sieve import LONG

IDENTIFIERS = [
    ("email", "ana.o'neil+shop@mail.example.com"),
    ("phone", "+34 612 345 678"),
    ("phone", "(415) 555-0132"),
    ("ip_address", "203.0.113.7"),
    ("ip_address", "2001:db8::8a2e:370:7334"),
    ("card", "4111111111111111"),
    ("card", "4111 1111 1111 1111"),
    ("card", "3782-822463-10005"),
    ("iban", "ES91 2100 0418 4502 0005 1332"),
    ("iban", "gb82west12345698765432"),
    ("us_ssn", "536-90-4399"),
    ("es_dni", "12345678Z"),
    ("es_dni", "12.345.678-Z"),
    ("es_nie", "X1234567L"),
    ("br_cpf", "390.533.447-05"),
    ("cl_rut", "12.531.909-2"),
    ("cn_ric", "360426199101010071"),
    ("it_codice_fiscale", "RCCMNL83S18D969H"),
    ("mx_curp", "BOXW310820HNERXN09"),
]


def found(text):
    return [(span.type, text[span.start : span.end]) for span in find_sensitive(text)]


@pytest.mark.parametrize(("type_", "value"), IDENTIFIERS)
def test_an_identifier_is_found_wherever_it_stands(type_, value):
    once = json.dumps({"note": f"first line\n{value}\nlast line"})
    twice = json.dumps(json.dumps({"note": value}))
    for text in (value, f"😀 It is {value}.", f"'{value}' then", f"one\n{value}", once, twice):
        assert found(text) == [(type_, value)]


@pytest.mark.parametrize(
    ("frame", "type_", "value"),
    [
        ("Call me at {} tomorrow", "phone", "020 7946 0958"),
        ("Mi teléfono es el {}", "phone", "612 34 56 78"),
        ("Llámame al {}", "phone", "612345678"),
        ('{{"homePhone": "{}"}}', "phone", "4155550132"),
        ("{} (fax)", "phone", "91 123 45 67"),
        ("My SSN is {}", "us_ssn", "536904399"),
        ("card number {}", "card", "630427373398"),
    ],
)
def test_an_ambiguous_number_counts_only_beside_a_cue(frame, type_, value):
    assert found(frame.format(value)) == [(type_, value)]
    assert found(f"We have {value} of them") == []


@pytest.mark.parametrize(
    "text",
    [
        "Order #W4923227, item 7751905257, paid with credit_card_8897086",
        "Call about order 7751905257",
        '{"Headphones": "6992792935", "Hiking Boots": "7363354090"}',
        '{"phone": null, "loyalty": "7363354090"}',
        "I called on 2026-03-14 12:20:39 and on 14.03.2026",
        "The phone costs 12345.67, or $1234567",
        "4111111111111112, 12345678A, ES91 2100 0418 4502 0005 1333, 000-12-3456",
        "at 1735689600000 the ratio was 0.4111111111111111",
        "version 1.2.3.4 on 127.0.0.1, OID 1.3.6.1.4.1, MAC 00:1a:2b:3c:4d:5e",
        "logo@2x.png",
        "git@github.com:acme/app.git",
        "ssh://deploy@git.corp.test/app.git, or ssh -p 22 deploy@db.corp.test",
        "scp dump.sql ana@db.corp.test:/tmp",
        "node_modules/%40types/node.d.ts",
        "+999 612 345 678 and +34 612 345",
    ],
)
def test_ids_amounts_and_dates_raise_nothing(text):
    assert found(text) == []


@pytest.mark.parametrize("frame", ["{} 123", "{} 12/29", "2026 {}"])
def test_a_number_beside_a_card_does_not_hide_it(frame):
    assert found(frame.format("4111 1111 1111 1111")) == [("card", "4111 1111 1111 1111")]


@pytest.mark.parametrize(
    ("frame", "address"),
    [
        ("?to={}", "ana%40corp.test"),
        ("/users/{}/orders", "ana%2Bshop%40mail.corp.test"),
        ("mailto:{}?subject=hi", "ana.li%40corp.test"),
        ("{}: the app.git clone failed", "ana@corp.test"),
        ("{}:yes/no", "ana@corp.test"),
        ("for ssh access ask {}", "ana@corp.test"),
    ],
)
def test_an_email_address_is_found_in_a_url_and_beside_talk_of_logins(frame, address):
    assert found(frame.format(address)) == [("email", address)]


def test_a_no_break_space_does_not_hide_a_card():
    assert find_sensitive("\u00a0".join(["4111", "1111", "1111", "1111"])) == [Span("card", 0, 19)]


def test_a_password_in_a_url_is_not_an_email_address():
    assert found("https://ana:" + "hunter2@example.com") == [("password", "hunter2")]


@pytest.mark.parametrize(
    ("types", "privacy"),
    [
        ([], "internal"),
        (["email", "phone", "ip_address"], "personal"),
        (["email", "es_dni"], "sensitive"),
        (["card", "jwt"], "secret"),
    ],
)
def test_the_strictest_finding_sets_the_privacy_class(types, privacy):
    assert privacy_of([Span(type_, 0, 1) for type_ in types]) == privacy


FRAGMENTS = [value for _, value in IDENTIFIERS] + [" ", "-", "\\n", "tel ", "password=", "\ud800"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4)).map("".join))
def test_findings_are_in_order_and_never_overlap(text):
    spans = find_sensitive(text)
    assert all(0 <= span.start < span.end <= len(text) for span in spans)
    assert all(one.end <= other.start for one, other in pairwise(spans))


@pytest.mark.parametrize(("type_", "value"), [*IDENTIFIERS, ("us_ssn", "SSN 536904399")])
def test_the_sieve_of_a_long_text_keeps_each_kind(type_, value):
    for text in (f"{value}{' ' * LONG}", f"{'é' * LONG} {value}"):
        spans = find_sensitive(text)
        assert [span.type for span in spans] == [type_]
        assert holds_sensitive(text) == (privacy_of(spans) == "sensitive")
