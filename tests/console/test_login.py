import pytest

from control_plane.domain.digests import Digester
from tests.console.visitor import Visitor, text_of
from tests.support.gateway import running, sql


def is_signed_in(visitor):
    response = visitor.get("/switches")
    assert response.status_code == 200 or "/console/login" in response.headers["location"]
    return response.status_code == 200


def test_the_cookie_is_guarded_and_does_not_hold_the_key(api):
    plain = Visitor(api.http).sign_in(api.key).headers["set-cookie"]
    assert all(part in plain for part in ("HttpOnly", "SameSite=lax", "Path=/console", "Max-Age"))
    assert api.key not in plain
    assert "Secure" not in plain
    behind_tls = Visitor(api.http).sign_in(api.key, {"X-Forwarded-Proto": "https"})
    assert "Secure" in behind_tls.headers["set-cookie"]


def test_agents_and_strangers_cannot_sign_in(api):
    for key, status, cause in [
        (api.with_key("agent").key, 403, "has the role agent"),
        ("esk_unknown", 401, "not known"),
    ]:
        visitor = Visitor(api.http)
        response = visitor.sign_in(key)
        assert (response.status_code, cause in text_of(response)) == (status, True)
        assert key not in response.text
        assert not is_signed_in(visitor)


def test_revoking_the_key_ends_the_login(api):
    auditor = api.with_key("auditor")
    visitor = Visitor.of(auditor)
    assert is_signed_in(visitor)
    api.ok("DELETE", f"/admin/keys/{auditor.key_id}")
    assert not is_signed_in(visitor)


def test_signing_out_ends_the_login(admin):
    admin.post("/logout", {})
    assert not is_signed_in(admin)


def test_an_edited_cookie_is_no_login(api, admin):
    proof, expiry, *rest = admin.cookie.split(".")
    for edited in (["other", expiry, *rest], [proof, f"9{expiry}", *rest], [proof], [""]):
        assert not is_signed_in(Visitor(api.http, ".".join(edited)))


def test_a_copy_of_the_database_is_not_enough_to_sign_in(sqlite):
    with running(sqlite) as gateway:
        api = gateway.api
        proof, expiry, *_ = Visitor.of(api).cookie.split(".")
        [(signing_key,)] = sql(sqlite, "select value from settings where name = 'digest_key'")
        sign = Digester(bytes.fromhex(signing_key))

        def signs_in(guess):
            claim = f"{guess}.{expiry}.0"
            return is_signed_in(Visitor(api.http, f"{claim}.{sign('console login', claim)}"))

        assert signs_in(proof)
        for stored in sql(sqlite, "select id, secret_digest from api_keys"):
            assert not any(map(signs_in, stored))


def test_a_cookie_is_no_api_key(api, admin):
    for part in (admin.cookie, admin.cookie.split(".")[0]):
        assert api.http.get("/runs", headers={"Authorization": f"Bearer {part}"}).status_code == 401


def test_a_login_holds_on_another_replica_until_it_expires(sqlite):
    with running(sqlite) as one, running(sqlite) as other:
        visitor = Visitor(other.http, Visitor.of(one.api).cookie)
        assert is_signed_in(visitor)
        other.clock.advance(hours=12, seconds=1)
        assert not is_signed_in(visitor)


def test_a_link_is_followed_after_signing_in(api):
    visitor, wanted = Visitor(api.http), "/console/runs?tool=a%2Fb"
    login = visitor.get("/runs", tool="a/b").headers["location"]
    assert login == "/console/login?next=%2Fconsole%2Fruns%3Ftool%3Da%252Fb"
    assert visitor.sign_in(api.key, next=wanted).headers["location"] == wanted


def test_signing_in_never_leads_out_of_the_console(api):
    for outside in ("//a.test", "/console/../docs", "/console/%2e%2e", "/consoles", "/console\n"):
        assert Visitor(api.http).sign_in(api.key, next=outside).headers["location"] == "/console"


@pytest.mark.parametrize(
    "path",
    ["/login", "/logout", "/approvals/apr_1", "/switches/new", "/switches/lift",
     "/policies/activate", "/policies/rollback"],
)  # fmt: skip
def test_a_form_from_elsewhere_is_refused(api, admin, path):
    for form, headers in [
        ({"csrf": ""}, None),
        ({"csrf": Visitor.of(api).csrf}, None),
        ({}, {"Sec-Fetch-Site": "same-site"}),
    ]:
        response = admin.post(path, form, headers)
        assert (response.status_code, "not the console's" in text_of(response)) == (403, True)


def test_a_second_tab_signs_in_over_plain_http_too(api):
    first = Visitor(api.http)
    first.get("/login")
    token = first.csrf
    first.post("/login", {"key": api.key})
    assert first.post("/login", {"key": api.key, "csrf": token}).status_code == 303
    other = {"key": api.with_key("auditor").key, "csrf": token}
    assert first.post("/login", other).status_code == 403
    assert first.post("/login", {"key": other["key"]}).status_code == 303


def test_an_oversized_form_is_refused(api):
    assert Visitor(api.http).sign_in("k" * 70_000).status_code == 413
