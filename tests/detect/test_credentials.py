import base64
import json

import pytest

from control_plane.detect.sensitive.masking import mask_text
from control_plane.detect.sensitive.privacy import find_credentials
from control_plane.detect.sensitive.sieve import LONG
from control_plane.detect.sensitive.spans import MASK

# Assembled from parts, so that secret scanners do not take them for real ones.
BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6uX9bD2e"
JWT = "ey" + "JhbGciOiJIUzI1NiJ9." + "ey" + "JzdWIiOiIxIn0." + BODY
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
PEM = f"{BEGIN}\n{BODY}\n{BODY}==\n{END}"
BASIC = base64.b64encode(b"ana:hunter2").decode()
PREFIXES = ["esk_", "sk-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "xoxb-", "AIza"]
API_KEYS = [*(prefix + BODY for prefix in PREFIXES), "AK" + "IA" + "Q7" * 8]
PADDING = "\n" + ";" * LONG


def found(text):
    """A long text goes through a sieve first, which must change nothing."""
    assert find_credentials(text + PADDING) == find_credentials(text)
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


HEX = "9f8e7d6c5b4a3928" + "1706f5e4d3c2b1a0"
WORD = "Otter!42x"
LEAKS = {
    "signed URL": [
        ("https://a.test/b?sv=2022-11-02&sig=§&sp=r", BODY + "%3D"),
        ("https://a.test/b?X-Amz-Expires=60&X-Amz-Signature=§", HEX),
        ("https://a.test/b?Expires=1&amp;Signature=§&amp;a=1", BODY),
    ],
    "webhook": [
        ("https://hooks.slack.com/services/§", "T01AB/B02CD/" + BODY[:24]),
        ("https://discord.com/api/webhooks/123456789012/§", BODY),
        ("https://acme.webhook.office.com/webhookb2/§", f"{HEX}@{HEX}/IncomingWebhook/{HEX}"),
    ],
    "cookie": [
        ("Cookie: theme=dark; sid=§; lang=en", "abcdefgh"),
        ("curl -H 'Cookie: a=1; b=2; c=§'", BODY),
        ("Set-Cookie: id=§; Path=/v1/account; Max-Age=31536000", HEX),
    ],
    "connection string": [
        ("Driver={ODBC};Pwd={§};Uid=ana", "a;b c}}d"),
        ("Server=db;Password={§}", "hunter2"),
        ("ana:§@tcp(db:3306)/shop", WORD),
        ("jdbc:oracle:thin:ana/§@db:1521:app", WORD),
    ],
    "variable": [
        ("DB_PASS=§", "swordfish"),
        ("smtp.pw: §", WORD),
        ("MAPS_KEY=§", HEX),
        ("API_KEY_MAPS=§", HEX),
        ("PASSWORD=${PASSWORD:-§}", WORD),
    ],
    "XML": [
        ("<password>§</password>", "open sesame"),
        ('<w:Password Type="text"><![CDATA[§]]></w:Password>', "a<b"),
        ('<add key="SmtpPassword" value="§"/>', WORD),
    ],
    "SQL": [
        ("CREATE USER ana WITH PASSWORD '§';", "swordfish"),
        ("ALTER USER ana IDENTIFIED BY '§';", "swordfish"),
        ("INSERT INTO users (name, password) VALUES ('ana', '§');", WORD),
    ],
    "command": [
        ("mysql -u root -p§ shop", "swordfish"),
        ("sshpass -p '§' ssh db", "open sesame"),
        ("redis-cli -h cache -a § ping", WORD),
    ],
    "pair": [
        ("- name: DB_PASSWORD\n  value: §\n- name: DB_HOST\n  value: db1", "swordfish"),
        ('env: [{"name": "API_TOKEN", "value": "§"}]', BODY),
        ("ParameterKey=DBPassword,ParameterValue=§", WORD),
    ],
    "table": [
        ("| User | Password |\n|---|---|\n| ana1234 | § |", WORD),
        ("user,api_key,plan\r\nana1234,§,pro\r\n", HEX),
    ],
    "code": [
        ('props.put("keystore.password", "§")', WORD),
        ('get(url, auth=("ana", "§"))', "swordfish"),
        ('val clientSecret: String = "§"', BODY),
    ],
    "prose": [("use § as the password", WORD), ("the token, if you need it: §", BODY)],
    "unlisted vendor": [("try §", "acme_live_" + BODY), ("try §", "acme-sk-" + HEX)],
    "inside another value": [('key: "run it with password=§ ' + "and wait " * 20 + '"', WORD)],
    "like a placeholder": [
        ('OPENAI_API_KEY="§"', "your-api-key-" + BODY),
        ('password="§"', "your-mom-1987"),
        ("password=§", "$uperSecret"),
        ("https://ana:§@db", "secret"),
    ],
    "like a variable": [
        ("connect(password=§)", "hunter2"),
        ('connect(password="§")', "db_pass"),
        ("Login(user=ana, password=§)", "swordfish"),
    ],
    "like a setting": [('bot_token="§"', BODY), ('token="§"', HEX), ("password=§", "<|x9")],
}


@pytest.mark.parametrize(
    ("frame", "secret"),
    [pytest.param(*leak, id=kind) for kind, leaks in LEAKS.items() for leak in leaks],
)
def test_a_leak_is_masked_and_nothing_beside_it(frame, secret):
    for each in (frame, frame + PADDING):
        assert MASK.sub("§", mask_text(each.replace("§", secret))) == each


@pytest.mark.parametrize(
    "text",
    [
        'OPENAI_API_KEY="your-api-key"',
        "client_secret: REPLACE_WITH_CLIENT_SECRET",
        "api_key='sk-" + "x" * 32 + "'",
        "postgresql://user:password@host/db",
        "password: {{ .Values.password | b64enc }}",
        "connect(password=db_pass)",
        "connect(\n    password=pw,\n)",
        "login({ password: userPassword })",
        'f"Uid={user};Pwd={db_password};"',
        'bos_token="<|begin_of_text|>"',
        '{"eos_token": "<|end_of_the_turn|>", "pad_token": "[PAD]"}',
        'image_token = "<|reserved_special_token_0|>"',
        "Cookie: theme=dark; lang=en-US",
        "mysql -u root -p shop",
        'mysql -p"$MYSQL_PWD" shop',
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password",
        '<label for="password">Password</label>',
        f"commit signature: {HEX}, primary_key={HEX}, TOKEN_ID={HEX}",
        f"STRIPE_PUBLISHABLE_KEY=pk_live_{BODY}",
        f"A key file starts with {BEGIN}.",
        "boarding pass: UA1234",
        "password reset for mia_li_3668",
    ],
)
def test_a_placeholder_a_variable_or_a_setting_is_not_a_credential(text):
    assert found(text) == []
