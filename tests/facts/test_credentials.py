import base64
import json

import pytest

from control_plane.facts.sensitive import find_credentials

# Assembled from parts, so that secret scanners do not take them for real ones.
BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6uX9bD2e"
JWT = "ey" + "JhbGciOiJIUzI1NiJ9." + "ey" + "JzdWIiOiIxIn0." + BODY
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
PEM = f"{BEGIN}\n{BODY}\n{BODY}==\n{END}"
BASIC = base64.b64encode(b"ana:hunter2").decode()
PREFIXES = ["esk_", "sk-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "xoxb-", "AIza"]
API_KEYS = [*(prefix + BODY for prefix in PREFIXES), "AK" + "IA" + "Q7" * 8]


def found(text):
    return [(span.type, text[span.start : span.end]) for span in find_credentials(text)]


@pytest.mark.parametrize("key", API_KEYS)
@pytest.mark.parametrize("frame", ["{}", "use {}.", r"a\n{}\n", r"\"{}\"", "k%3D{}", "İİ 😀 {}"])
def test_a_vendor_key_is_found_wherever_it_stands(key, frame):
    assert found(frame.format(key)) == [("api_key", key)]


@pytest.mark.parametrize(
    ("frame", "type_", "secret"),
    [
        ("Authorization: Bearer {}", "bearer_token", BODY),
        ("authorization: bearer {}", "bearer_token", "abc123"),
        ("send Bearer {}.", "bearer_token", "abc.def-123"),
        ("Authorization: Bearer {}", "jwt", JWT),
        ("Authorization: Basic {}", "password", BASIC),
        ("postgresql://ana:{}@db:5432/app", "password", "p@ss"),
        ("redis://:{}@cache", "password", "hunter2"),
        ("curl -s -u ana:{} localhost", "password", "hunter2"),
        ("login --password {} --verbose", "password", "hunter2"),
        ("/login?user=ana&password={}&next=/", "password", "plain"),
        ("DB_PASSWORD={}\nDB_HOST=db", "password", "x"),
        ("Server=db;Pwd={};User Id=ana", "password", "hunter2"),
        ('{{"password": "{}"}}', "password", r"two \" words"),
        (r"{{\"password\": \"{}\", \"a\": 1}}", "password", "two words"),
        ("password: {}", "password", "swordfish"),
        ("password={}", "password", "super_secret_password"),
        ("My password is {}, keep it safe", "password", "Tr0ub4dor&3"),
        ("my password is {}.", "password", "swordfish"),
        ("the password for the router is '{}'", "password", "open sesame"),
        ("Mi contraseña es {} y no funciona", "password", "girasol"),
        ("Clave de acceso: {}", "password", "Sol2024!"),
        ("mi clave es {}", "password", "Sol2024!"),
        ("aws_secret_access_key = {}", "api_key", BODY),
        ("X-Api-Key: {}", "api_key", "9f8e7d6c5b4a"),
        ("?page_token=abc&access_token={}", "bearer_token", BODY),
        ("before\n{}\nafter", "private_key", PEM),
        ('"{}"', "private_key", json.dumps(PEM)[1:-1]),
        ("{} and so on", "private_key", PEM[:90]),
        ('"{}', "private_key", json.dumps(PEM)[1:90]),
    ],
)
def test_the_secret_is_found_without_its_surroundings(frame, type_, secret):
    assert found(frame.format(secret)) == [(type_, secret)]


@pytest.mark.parametrize(
    "text",
    [
        "the bearer of bad news",
        "Bearer authentication is used, or basic authentication.",
        "A password is required.",
        "My password is not working",
        "my password is wrong!",
        "The password is case-sensitive.",
        "Password: must be 8 characters",
        "Mi contraseña es incorrecta.",
        "La clave es practicar.",
        "Reset your password: https://example.com/reset",
        "Your password is confidential.",
        "Your password is 8-64 characters long.",
        "Su contraseña es temporal.",
        "Tu contraseña es insegura.",
        "Payment authorization: 83920174.",
        '{"authorization": "approved"}',
        "password=${DB_PASSWORD} or password=<your password> or password=********",
        'password = input("Password: ")',
        "connect(password=settings.db_password)",
        "token = self.stream.current",
        "PWD=/home/ana",
        "https://example.com:8080/users/@ana",
        "the task-management-application-for-teams and sk-learn-compatible-estimators",
        f"next_page_token={BODY} idempotency_key={BODY} max_tokens=4096",
        "-----BEGIN PUBLIC KEY-----",
        "password=[masked:password:0a1b2c3d]",
    ],
)
def test_talk_about_credentials_is_not_one(text):
    assert found(text) == []
