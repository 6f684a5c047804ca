"""A real OpenID Connect provider on loopback, and tokens from it."""

import os
import secrets
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest
from authlib.integrations.httpx_client import OAuth2Client

NODE = Path(__file__).parents[1] / "node"
CLIENT_ID, CLIENT_SECRET = "console", "the console's secret"
AUDIENCE = "https://esclusa.test"

ROLES = """
- {when: {groups: platform}, role: admin, approverRoles: [finance]}
- {when: {groups: finance}, role: approver, tenantClaim: org, approverRoles: [finance]}
- {when: {groups: bots}, role: agent, tenantClaim: org}
"""


class Idp:
    def __init__(self, issuer, process):
        self.issuer, self.process = issuer, process
        self.http = httpx2.Client(base_url=issuer, trust_env=False, verify=False, timeout=60)

    @property
    def settings(self):
        """Those of a gateway that trusts it."""
        return {
            "oidc_issuer": self.issuer,
            "oidc_client_id": CLIENT_ID,
            "oidc_client_secret": CLIENT_SECRET,
            "oidc_audience": AUDIENCE,
            "oidc_roles": ROLES,
        }

    def person(self, sub=None, **claims):
        """Makes an account, or replaces it. Its claims go into its access tokens as they are, so
        `exp=1` gives one that has expired. Returns its `sub`, which is its login."""
        claims["sub"] = sub or f"u-{secrets.token_hex(4)}"
        self.http.post("/test/people", json=claims).raise_for_status()
        return claims["sub"]

    def rotate(self):
        """From now on it signs with a new key, and publishes no other."""
        self.http.post("/test/rotate").raise_for_status()

    def fetches(self):
        """How often its keys have been asked for."""
        return self.http.get("/test/fetches").json()

    def authorize(self, address, sub):
        """Signs in as a new browser would, and returns where the provider sends it back to."""
        self.http.cookies.clear()
        while address.startswith(self.issuer):
            is_form = "/interaction/" in address
            sent = self.http.request(
                "POST" if is_form else "GET", address, data={"login": sub} if is_form else None
            )
            assert sent.is_redirect, sent.text
            address = str(sent.next_request.url)
        return address

    def tokens(self, sub, audience=AUDIENCE, **asked):
        """By the authorization code flow, as a company's own tool would get them."""
        verifier, back = secrets.token_urlsafe(48), "http://127.0.0.1/console/callback"
        client = OAuth2Client(
            *(CLIENT_ID, CLIENT_SECRET),
            **{"scope": "openid api", "redirect_uri": back, "code_challenge_method": "S256"},
            **{"trust_env": False, "verify": False},
        )
        with client:
            address, _ = client.create_authorization_url(
                f"{self.issuer}/auth", code_verifier=verifier, resource=audience, **asked
            )
            return client.fetch_token(
                f"{self.issuer}/token",
                authorization_response=self.authorize(address, sub),
                code_verifier=verifier,
                resource=audience,
            )

    def access_token(self, sub=None, audience=AUDIENCE, **claims):
        """For a new account with these claims. The audience must be a URL."""
        return self.tokens(self.person(sub, **claims), audience)["access_token"]


@contextmanager
def providing():
    if not (shutil.which("node") and (NODE / "node_modules/oidc-provider").exists()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "It needs npm install in tests/node."
        )
    command = ["node", NODE / "provider.js", CLIENT_ID, CLIENT_SECRET]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, text=True) as process:
        try:
            idp = Idp(process.stdout.readline().strip(), process)
            with idp.http:
                yield idp
        finally:
            process.kill()
