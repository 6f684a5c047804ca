import asyncio
import json
import socket
import time
from base64 import urlsafe_b64encode

import pytest
from joserfc import jws, jwt
from joserfc.jwk import ECKey, OctKey, RSAKey

from control_plane.adapters.oidc import provider as adapter
from control_plane.adapters.oidc.provider import Provider
from control_plane.domain.errors import Unauthenticated, Unavailable
from tests.support.loop import in_a_loop
from tests.support.oidc import AUDIENCE, CLIENT_ID


@pytest.fixture
def provider(idp, monkeypatch):
    monkeypatch.setattr(adapter, "_SECONDS_BETWEEN_FETCHES", 0.05)
    return Provider(idp.issuer)


def resigned(token, key, **header):
    real = jws.extract_compact(token.encode())
    return jwt.encode(real.headers() | header, json.loads(real.payload), key)


def with_header(token, header):
    return ".".join([urlsafe_b64encode(header).decode().rstrip("="), *token.split(".")[1:]])


@in_a_loop
async def test_an_access_token_gives_its_claims_and_keys_are_fetched_once(idp, provider):
    token, before = idp.access_token("ana", groups=["finance"]), idp.fetches()
    for _ in range(3):
        claims = await provider.access_token(token, AUDIENCE)
    assert (claims.subject, claims.values("groups")) == ("ana", ["finance"])
    assert idp.fetches() == before + 1


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"iss": "https://other.test"}, "is not from http://127"),
        ({"audience": "https://other.test"}, f"not for the audience {AUDIENCE}"),
        ({"exp": int(time.time()) - 1}, "has expired"),
        ({"exp": None}, "exp is missing"),
        ({"nbf": int(time.time()) + 7200}, "nbf"),
        ({"token_use": "id"}, "ID token"),
    ],
)
@in_a_loop
async def test_a_token_with_a_wrong_claim_is_refused(idp, provider, wrong, said):
    with pytest.raises(Unauthenticated, match=said):
        await provider.access_token(idp.access_token(**wrong), AUDIENCE)


@in_a_loop
async def test_an_id_token_is_no_access_token_even_for_its_own_audience(idp, provider):
    id_token = idp.tokens(idp.person(), nonce="n")["id_token"]
    with pytest.raises(Unauthenticated, match="ID token"):
        await provider.access_token(id_token, CLIENT_ID)


@in_a_loop
async def test_what_the_provider_did_not_sign_is_refused(idp, provider):
    token, other = idp.access_token(), idp.access_token()
    public = RSAKey.import_key(idp.http.get("/jwks").json()["keys"][0])
    headers = [b"[]", b"1", b'"alg"', b'["alg"]', b"{}", b'{"alg":[]}', b'{"alg":"RS256","kid":[]}']
    for forged in [
        resigned(token, RSAKey.generate_key(2048)),
        resigned(token, OctKey.import_key(public.as_dict()["n"]), alg="HS256"),
        resigned(token, ECKey.generate_key(), alg="ES256"),
        with_header(token, b'{"alg":"none"}').rpartition(".")[0] + ".",
        token.rpartition(".")[0] + "." + other.rpartition(".")[2],
        *(with_header(token, header) for header in headers),
        *("", "a.b.c", "é.é.é", token * 3),
    ]:
        with pytest.raises(Unauthenticated, match="not a token that"):
            await provider.access_token(forged, AUDIENCE)


@in_a_loop
async def test_a_rotated_key_works_at_once_and_the_retired_one_no_longer(idp, provider):
    old = idp.access_token()
    await provider.access_token(old, AUDIENCE)
    idp.rotate()
    assert (await provider.access_token(idp.access_token("ana"), AUDIENCE)).subject == "ana"
    with pytest.raises(Unauthenticated):
        await provider.access_token(old, AUDIENCE)


@in_a_loop
async def test_made_up_key_ids_share_one_fetch(idp, provider):
    token, key = idp.access_token(), ECKey.generate_key()
    await provider.access_token(token, AUDIENCE)
    before = idp.fetches()
    forged = [resigned(token, key, alg="ES256", kid=str(nth)) for nth in range(30)]
    tries = [provider.access_token(each, AUDIENCE) for each in forged]
    assert {*map(type, await asyncio.gather(*tries, return_exceptions=True))} == {Unauthenticated}
    assert idp.fetches() == before + 1


@in_a_loop
async def test_known_keys_outlast_an_outage_but_not_for_ever(idp, provider, monkeypatch):
    token = idp.access_token("ana")
    await provider.access_token(token, AUDIENCE)
    monkeypatch.setattr(adapter, "_ANSWER_SECONDS", 0.05)
    monkeypatch.setattr(adapter, "_FRESH_SECONDS", 0)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        provider.issuer = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert (await provider.access_token(token, AUDIENCE)).subject == "ana"
        monkeypatch.setattr(adapter, "_USABLE_SECONDS", 0)
        with pytest.raises(Unavailable, match="did not answer in time"):
            await provider.access_token(token, AUDIENCE)


@in_a_loop
async def test_a_wrong_issuer_is_named(idp):
    with pytest.raises(Unavailable, match="openid-configuration answered 404"):
        await Provider(f"{idp.issuer}/realm").metadata()
    with pytest.raises(Unavailable, match=f"calls itself {idp.issuer}"):
        await Provider(idp.issuer.replace("http", "HTTP")).metadata()
    assert (await Provider(f"{idp.issuer}/").metadata()).issuer == idp.issuer
