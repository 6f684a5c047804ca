"""People from a real provider, on two replicas over PostgreSQL, while things go wrong."""

from contextlib import contextmanager

import psycopg
import pytest
from playwright.sync_api import expect

from tests.console.browser.conftest import PHONE, REFUND
from tests.support.gateway import POLICY
from tests.support.mail import Mailbox, channel_file, link_in
from tests.support.processes import Served, eventually, free_port


@pytest.fixture(scope="module")
def mailbox():
    with Mailbox() as listening:
        yield listening


@pytest.fixture(scope="module")
def replicas(browser, idp, postgres, mailbox, tmp_path_factory):
    """A login made on the second lasts a second. A browser sends its cookie to both ports."""
    database, port = postgres.new_database(), free_port()
    env = {f"ESCLUSA_{name.upper()}": value for name, value in idp.settings.items()}
    brief = env | {"ESCLUSA_OIDC_LOGIN_LIFETIME": "1s"}
    channels = channel_file(tmp_path_factory.mktemp("mail"), approvers={"url": mailbox.url()})
    env |= {
        "ESCLUSA_PUBLIC_URL": f"http://127.0.0.1:{port}",
        "ESCLUSA_NOTIFICATIONS": str(channels),
    }
    one, other = Served(database, POLICY, env=env, port=port), Served(database, POLICY, env=brief)
    with one, other:
        yield one, other


@pytest.fixture(scope="module")
def served(replicas):
    return replicas[0]


@pytest.fixture
def ana(idp, api):
    return idp.person(
        groups=["finance"], org=api.tenant, email="ana@acme.test", email_verified=True
    )


@pytest.fixture
def card(run):
    return f"/console/approvals/{run.call('issue_refund', **REFUND)['approval']['id']}"


@pytest.fixture
def page(signed_out):
    return signed_out


def go_to_provider(page):
    page.get_by_role("link", name="Use your company account").click()


def log_in(page, sub):
    page.get_by_label("Login").fill(sub)
    page.get_by_role("button", name="Continue").click()


def open_as(page, address, sub):
    page.goto(address)
    go_to_provider(page)
    log_in(page, sub)
    expect(page).to_have_url(address)


def approve(page):
    page.get_by_role("button", name="Approve").click()


def is_approved_by_ana(page, api, card, reason):
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    approval = api.get(card.removeprefix("/console"))
    return (approval["decidedBy"], approval["decisionReason"]) == ("ana@acme.test", reason)


@contextmanager
def shut(postgres, database):
    """Only this database, since other tests share the server."""
    name = database.rpartition("/")[2]
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as server:
        server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        try:
            ended = (
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s"
            )
            server.execute(ended, [name])
            yield
        finally:
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def test_a_mailed_link_leads_through_sign_in_to_the_refund_on_a_phone(
    mailbox, api, run, ana, card, page
):
    link = link_in(mailbox.wait_for(card))
    page.set_viewport_size(PHONE)
    page.goto(link)
    go_to_provider(page)
    log_in(page, ana)
    expect(page).to_have_url(card)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_label("Reason").fill("The photo shows the damage.")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert is_approved_by_ana(page, api, card, "The photo shows the damage.")
    assert run.call("issue_refund", **REFUND)["decision"] == "allow"


def test_two_tabs_sign_in_across_a_restart_and_work_on_either_replica(
    replicas, api, ana, card, page
):
    one, other = replicas
    second = page.context.new_page()
    for tab, address in ((page, card), (second, "/console/switches")):
        tab.goto(address)
        go_to_provider(tab)
    log_in(page, ana)
    page.get_by_label("Reason").fill("Typed before the restart.")
    one.process.terminate()
    one.restart()
    log_in(second, ana)
    expect(second).to_have_url("/console/switches")
    second.goto(other.url + card)
    second.get_by_label("Reason").fill("Too late.")
    approve(page)
    assert is_approved_by_ana(page, api, card, "Typed before the restart.")
    second.get_by_role("button", name="Reject").click()
    expect(second.get_by_role("alert")).to_contain_text("ana@acme.test approved it")


def test_a_reason_outlasts_an_expired_login(replicas, api, ana, card, page):
    open_as(page, card, ana)
    page.get_by_label("Reason").fill("Half a thought")
    page.request.get(f"{replicas[1].url}/console/login/provider")
    eventually(lambda: "/login" in page.request.get("/console/switches").url)
    approve(page)
    expect(page.get_by_role("alert")).to_contain_text("was not done")
    go_to_provider(page)
    expect(page).to_have_url(card)
    approve(page)
    assert is_approved_by_ana(page, api, card, "Half a thought")


def test_a_login_and_a_reason_outlast_an_outage_of_the_store(
    replicas, postgres, api, ana, card, page
):
    open_as(page, "/console/approvals", ana)
    page.get_by_label("Reason").fill("Sent in the outage.")
    with shut(postgres, replicas[0].database):
        expect(page.locator("#standing")).to_contain_text("Not up to date")
        approve(page)
        expect(page.get_by_role("heading", name="Service Unavailable")).to_be_visible()
    eventually(replicas[0].is_ready)
    page.get_by_role("link", name="Go back").click()
    approve(page)
    assert is_approved_by_ana(page, api, card, "Sent in the outage.")


def test_someone_with_no_role_can_try_another_account_and_signing_out_holds(idp, ana, card, page):
    page.goto(card)
    go_to_provider(page)
    log_in(page, idp.person(groups=["sales"]))
    expect(page.get_by_role("alert")).to_contain_text("you have no role")
    go_to_provider(page)
    log_in(page, ana)
    expect(page).to_have_url(card)
    page.get_by_role("button", name="Sign out").click()
    go_to_provider(page)
    expect(page.get_by_label("Login")).to_be_visible()


def test_the_command_line_takes_an_access_token(replicas, idp, offline, api, ana, card):
    token = idp.tokens(ana)["access_token"]
    esclusa = offline.using(ESCLUSA_URL=replicas[1].url, ESCLUSA_KEY=token)
    esclusa("approvals", "approve", card.rpartition("/")[2])
    assert api.get(card.removeprefix("/console"))["decidedBy"] == "ana@acme.test"
