import pytest

from control_plane.domain.errors import Refusal
from control_plane.terminal.local import read_settings

WHOLE = {
    "ISSUER": "https://id.acme.test\n",
    "CLIENT_ID": "console",
    "CLIENT_SECRET": "hunter2\n",
    "ROLES": '[\n\t{"when": {"groups": "ops"}, "role": "admin"}\n]',
}


@pytest.fixture
def read(monkeypatch):
    def with_changes(**changes):
        for name, value in (WHOLE | changes).items():
            monkeypatch.setenv(f"ESCLUSA_OIDC_{name}", value)
        return read_settings()

    return with_changes


def test_json_and_yaml_and_a_secret_files_last_line_break_are_all_read(read):
    settings = read()
    assert settings.oidc_issuer == "https://id.acme.test"
    assert settings.oidc_client_secret.get_secret_value() == "hunter2"
    assert read(ROLES="- when: {groups: [ops]}\r\n  role: admin").oidc_roles == settings.oidc_roles


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"ROLES": ""}, "ROLES: without it nobody can sign in"),
        ({"ROLES": "ops=admin"}, "ROLES: it must be a list of rules"),
        ({"ROLES": "[{when: {groups: ops}"}, "ROLES: line 1 is not JSON or YAML"),
        ({"ROLES": "[{when: {a: b}, role: boss}]"}, "ROLES: rule 1, role: .*'admin'"),
        ({"ROLES": "[{when: {}, role: admin}]"}, "rule 1, when: .*at least 1"),
        ({"ROLES": "[{when: {a: }, role: admin}]"}, "rule 1, when, a: .*at least 1"),
        ({"ROLES": "[{when: {a: b}, role: admin, tenant: x}]"}, "rule 1, tenant: "),
        ({"ROLES": "[{when: {a: b}, role: admin, tenantId: }]"}, "rule 1: tenantId is empty"),
        ({"ROLES": "[{when: {a: b}, role: auditor, approverRoles: [x]}]"}, "rule 1: only the"),
        ({"ISSUER": "http://id.acme.test"}, "ISSUER: it must begin with https://"),
        ({"ISSUER": ""}, "CLIENT_ID: it needs ESCLUSA_OIDC_ISSUER"),
        ({"CLIENT_SECRET": ""}, "CLIENT_SECRET: set both"),
        ({"CLIENT_ID": ""}, "CLIENT_SECRET: set both"),
        ({"CLIENT_ID": "", "CLIENT_SECRET": ""}, "AUDIENCE: an issuer needs"),
        ({"AUDIENCE": "console"}, "AUDIENCE: it must differ"),
        ({"LOGIN_LIFETIME": "1d"}, "12h at most"),
    ],
)
def test_a_mistake_is_named_at_the_start(read, changes, said):
    with pytest.raises(Refusal, match=said) as refusal:
        read(**changes)
    assert "hunter2" not in str(refusal.value)
