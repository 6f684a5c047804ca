"""People from a real provider, in the console and the API."""

import socket
from contextlib import contextmanager
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest

from control_plane.domain.errors import Forbidden
from control_plane.domain.keys import Person
from tests.console.test_login import is_signed_in
from tests.console.visitor import Visitor, text_of
from tests.support.api import Api
from tests.support.gateway import POLICY, damage_in, everything_stored, policy_directory, running
from tests.support.oidc import CLIENT_ID

REFUND = {"order_id": "A-1", "amount": 250}


@contextmanager
def trusting(idp, database, policies=POLICY, **changes):
    with running(database, policies, **idp.settings | changes) as gateway:
        gateway.http.base_url = "http://127.0.0.1"
        gateway.clock.now = datetime.now(UTC)
        yield gateway


@pytest.fixture(scope="module")
def shared(idp, new_sqlite, tmp_path_factory):
    manifest = (POLICY / "esclusa.yaml").read_text()
    manifest = manifest.replace("  shell:\n", "  shell:\n    delegates: {agent: support}\n")
    policy = policy_directory(tmp_path_factory.mktemp("sign-in"), manifest)
    with trusting(idp, new_sqlite(), policy) as gateway:
        yield gateway


@pytest.fixture
def gateway(shared):
    shared.clock.now = datetime.now(UTC)
    return shared


@pytest.fixture
def ana(idp, api):
    """The claims of someone who approves for finance in the test's tenant."""
    address = {"email": "Ana@Acme.test", "email_verified": True, "preferred_username": "ana"}
    claims = {"groups": ["finance"], "org": api.tenant, **address}
    return claims | {"sub": idp.person(**claims)}


class Trip:
    """To the provider, and as far as its answer."""

    def __init__(self, http, idp, sub, asked=None, **query):
        self.http = http
        sent = http.get("/console/login/provider", params=query, follow_redirects=False)
        http.cookies.clear()
        [self.cookie] = [f"{name}={value}" for name, value in sent.cookies.items()]
        self.asked = httpx2.URL(sent.headers["location"]).copy_merge_params(asked or {})
        self.answer = dict(parse_qsl(urlsplit(idp.authorize(str(self.asked), sub)).query))

    def back(self, **changes):
        self.response = self.http.get(
            "/console/callback",
            params=self.answer | changes,
            headers={"Cookie": self.cookie},
            follow_redirects=False,
        )
        self.http.cookies.clear()
        visitor = Visitor(self.http, self.response.cookies.get("esclusa_console", ""))
        visitor.get("/login")  # for its form token
        return visitor

    def is_refused(self, status, said, **changes):
        assert not is_signed_in(self.back(**changes))
        return self.response.status_code == status and said in text_of(self.response)


def test_a_person_comes_back_to_the_card_and_is_its_approver(idp, api, run, ana):
    held = run.call("issue_refund", **REFUND)["approval"]["id"]
    trip = Trip(api.http, idp, ana["sub"], next=f"/console/approvals/{held}")
    assert trip.asked.params["code_challenge_method"] == "S256"
    visitor = trip.back()
    assert trip.response.headers["location"] == f"/console/approvals/{held}"
    assert f"ana@acme.test approver · {api.tenant}" in visitor.read("/approvals")
    assert visitor.post(f"/approvals/{held}", {"decision": "approve"}).status_code == 303
    assert api.get(f"/approvals/{held}")["decidedBy"] == "ana@acme.test"
    assert run.call("issue_refund", **REFUND)["decision"] == "allow"
    assert trip.is_refused(401, "invalid_grant")  # the same answer, a second time

    assert visitor.post("/logout", {}).headers["location"] == "/console/login?afresh=1"
    assert not is_signed_in(visitor)
    assert Trip(api.http, idp, ana["sub"], afresh=1).asked.params["prompt"] == "login"


def test_signing_in_never_leads_to_another_site(idp, api, ana):
    for outside in ("//evil.test", "https://evil.test/console", "/console?" + "x" * 5000):
        (trip := Trip(api.http, idp, ana["sub"], next=outside)).back()
        assert trip.response.headers["location"] == "/console"


def test_an_answer_counts_only_in_the_browser_and_the_attempt_that_asked(idp, gateway, ana):
    mine, theirs = (Trip(gateway.http, idp, ana["sub"]) for _ in range(2))
    for state in ("", "é", mine.answer["state"][:-1], theirs.answer["state"]):
        assert mine.is_refused(401, "did not begin in this browser", state=state)
    assert mine.is_refused(401, "invalid_grant", code=theirs.answer["code"])
    assert mine.is_refused(401, "is not from", iss="https://other.test")
    assert Trip(gateway.http, idp, ana["sub"], {"nonce": "n"}).is_refused(401, "another sign-in")
    gateway.clock.advance(minutes=16)
    assert mine.is_refused(401, "took too long")


def test_someone_with_no_role_gets_nothing_and_is_told_so(idp, api):
    stranger = idp.person(groups=["sales"], preferred_username="bo")
    assert Trip(api.http, idp, stranger).is_refused(403, "knows you as bo, but you have no role")
    refused = Api(api.http, idp.tokens(stranger)["access_token"]).request("GET", "/runs")
    assert (refused.status_code, "no role" in refused.text) == (403, True)
    bot = idp.person(groups=["bots"], org="acme")
    assert Trip(api.http, idp, bot).is_refused(403, "has the role agent")
    assert Trip(api.http, idp, "nobody").is_refused(401, "did not sign you in: access_denied")


def test_a_login_is_bounded_and_is_no_api_key(idp, gateway, ana):
    visitor = Trip(gateway.http, idp, ana["sub"]).back()
    assert (
        Api(gateway.http, visitor.cookie.split(".")[0]).request("GET", "/runs").status_code == 401
    )
    gateway.clock.advance(minutes=59)
    assert is_signed_in(visitor)
    gateway.clock.advance(minutes=1)
    assert not is_signed_in(visitor)


def test_any_replica_finishes_a_sign_in_unless_its_secret_or_mapping_differs(idp, gateway, ana):
    trip = Trip(gateway.http, idp, ana["sub"])
    with trusting(idp, gateway.database, None) as other:
        trip.http = other.http
        cookie = trip.back().cookie
    assert is_signed_in(Visitor(gateway.http, cookie))
    for changed in ({"oidc_client_secret": "new"}, {"oidc_roles": "[{when: {a: b}, role: admin}]"}):
        with trusting(idp, gateway.database, None, **changed) as other:
            assert not is_signed_in(Visitor(other.http, cookie))


def test_the_api_refuses_bad_tokens_and_follows_a_rotated_key(idp, api):
    def status(token):
        return Api(api.http, token).request("GET", "/runs").status_code

    admin = {"groups": ["platform"]}
    good, other = idp.access_token(**admin), idp.access_token(**admin)
    assert status(good) == 200
    for bad in [
        idp.access_token(**admin, iss="https://other.test"),
        idp.access_token(**admin, audience="https://other.test"),
        idp.access_token(**admin, aud=CLIENT_ID),
        idp.access_token(**admin, exp=1),
        idp.tokens(idp.person(**admin))["id_token"],
        good.rpartition(".")[0] + "." + other.rpartition(".")[2],
    ]:
        assert status(bad) == 401
    idp.rotate()
    assert is_signed_in(Trip(api.http, idp, idp.person(**admin)).back())
    assert (status(idp.access_token(**admin)), status(good)) == (200, 401)


def test_a_token_keeps_to_its_role_and_tenant(idp, api, ana):
    theirs = Api(api.http).run().call("issue_refund", **REFUND)
    person = Api(api.http, idp.access_token(**ana))
    assert person.decide(theirs).status_code == 404
    assert "ana@acme.test has the role approver" in person.request("GET", "/admin/keys").text


def test_nobody_approves_a_run_that_acts_for_them_however_far_it_was_delegated(idp, api, ana):
    parent = api.run(userOrEvent="ana@acme.test")
    held = parent.child(parent.call("shell")).call("issue_refund", **REFUND)
    assert "someone else must decide" in Api(api.http, idp.access_token(**ana)).decide(held).text
    visitor, card = Trip(api.http, idp, ana["sub"]).back(), f"/approvals/{held['approval']['id']}"
    assert "someone else must decide" in visitor.read(card)
    assert visitor.post(card, {"decision": "approve"}).status_code == 403
    colleague = idp.access_token(groups=["platform"], email="bo@acme.test")
    assert Api(api.http, colleague).decide(held).status_code == 200


def test_a_person_is_recognised_by_whichever_name_the_runtime_sent():
    def known_as(*aliases):
        times = dict.fromkeys(["created_at", "expires_at"], datetime.now(UTC))
        return Person(id="p", name="Ana", role="approver", aliases=aliases, **times)

    ana = known_as("42", "Ana@Acme.test", "josé", "auth0|7")
    for user in ("42", "user:42", " ANA@acme.test\u200b", "mailto:ana@acme.test", "JOSE\u0301"):
        with pytest.raises(Forbidden, match="someone else"):
            ana.require_other_than(user)
    for user in ("user:421", "bo@acme.test", "ana", "user:", "7"):
        ana.require_other_than(user)
    with pytest.raises(Forbidden, match="may be one person"):
        known_as("42").require_other_than("bo@acme.test")


def test_people_act_on_the_record_and_a_users_own_steps_are_still_erased(idp, gateway, api):
    user = Api(api.http, idp.access_token("cy-7731", groups=["bots"], org=api.tenant), api.tenant)
    held = user.run(userOrEvent="cy-7731").call("issue_refund", **REFUND)
    admin = Api(
        api.http, idp.access_token(groups=["platform"], preferred_username="di"), api.tenant
    )
    assert admin.decide(held).status_code == 200
    admin.switch("tool", "export")
    assert "cy-7731" in everything_stored(gateway.database)
    admin.ok(
        "POST", "/admin/erasures", {"tenantId": api.tenant, "user": "cy-7731", "reason": "Asked."}
    )
    assert {act["by"] for act in api.items("/admin/audit")} == {"di"}
    assert "cy-7731" not in everything_stored(gateway.database)
    assert damage_in(gateway.database) == []


def test_a_silent_provider_stops_neither_the_start_nor_a_key(idp, sqlite):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        issuer = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with trusting(idp, sqlite, oidc_issuer=issuer) as gateway:
            assert gateway.api.run().call("search_web")["decision"] == "allow"
            visitor = Visitor.of(gateway.api)
            assert is_signed_in(visitor)
            silent.close()
            page = visitor.get("/login/provider")
            assert (page.status_code, f"{issuer} failed" in text_of(page)) == (503, True)
            assert Api(gateway.http, idp.access_token()).request("GET", "/runs").status_code == 503
