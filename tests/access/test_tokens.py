import json
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm
from jwt.utils import base64url_encode

from reticent import Forbidden, NotFound, Unavailable
from tests.support.stand_in import answering

SECRET = "s" * 64
CLAIMS = {"sub": "ana", "exp": 2**33, "iss": "us", "aud": "authenticated"}


def signed(key=SECRET, algorithm="HS256", kid="one", **changes):
    claims = {name: value for name, value in (CLAIMS | changes).items() if value is not None}
    return jwt.encode(claims, key, algorithm, {"kid": kid})


def test_token_names_its_user_and_gives_no_role(open_store):
    store = open_store(jwt_secret=SECRET)
    view = store.authenticate(signed(role="admin", user_metadata={"role": "admin"}, tenant="other"))
    assert (view.tenant, view.scope().remember("x").user) == (store.tenant, "ana")
    assert view.users.put("ana", goal="rest").role == "client"
    with pytest.raises(Forbidden, match="is a client"):
        view.scope().remember("x", visibility="team")


def test_scopes_narrow_a_tokens_rights_and_never_widen_them(open_store):
    store = open_store(jwt_secret=SECRET)
    store.authenticate(signed(scope="openid email")).scope().remember("x")
    for claims in ({"scope": "openid read admin"}, {"scp": ["read"]}):
        view = store.authenticate(signed(**claims))
        assert len(view.scope().page().items) == 1
        for call in (view.keys.list, lambda view=view: view.scope().remember("y")):
            with pytest.raises(Forbidden, match="needs the right"):
                call()


def test_bad_tokens_are_refused(open_store):
    store = open_store(jwt_secret=SECRET, jwt_issuer="us", jwt_audience="authenticated")
    assert store.authenticate(signed()).scope().page().items == []
    claims = [{"sub": sub} for sub in (None, "", 7, "a" * 257, "\0")] + [
        {"exp": exp} for exp in (None, 1, "x", [])
    ]
    claims += [{"iss": "them"}, {"iss": None}, {"aud": "x"}, {"aud": None}, {"nbf": 2**33}]
    forged = [signed("t" * 32), signed(None, "none"), signed(SECRET, "HS512"), "", "a.b.c", "é\ud800"]
    forged += [base64url_encode(header).decode() + ".e30.AA" for header in (b"[" * 100_000, b'{"alg": []}')]
    for token in [signed(**changes) for changes in claims] + forged:
        with pytest.raises(Forbidden, match="token"):
            store.authenticate(token)


def test_revoking_ends_the_tokens_of_earlier_sign_ins_and_no_others(open_store):
    store, before, after = open_store(jwt_secret=SECRET), time.time() - 60, time.time() + 600
    store.authenticate(signed(iat=before)).scope().page()
    store.users.put("ann", aliases=["a1"])

    store.keys.revoke_tokens("ana")
    store.keys.revoke_tokens("a1")
    store.users.put("anna")
    store.users.merge("ann", "anna")

    refreshed = {"iat": after, "auth_time": before}
    for claims in ({"iat": before}, {}, {"iat": "x"}, {"iat": float("inf")}, refreshed, {"sub": "a1"}):
        with pytest.raises(Forbidden, match="revoked"):
            store.authenticate(signed(**claims))
    for claims in ({"iat": after}, {"sub": "ben"}):
        assert store.authenticate(signed(**claims)).scope().page().items == []


def test_revoking_needs_a_known_user_and_the_right_to(store):
    store.users.put("ana")
    with pytest.raises(NotFound, match="no user 'Ana'"):
        store.keys.revoke_tokens("Ana")
    for limits in ({"rights": ["write"]}, {"user": "ben"}, {"agent": "bot"}):
        with pytest.raises(Forbidden):
            store.authenticate(
                store.keys.create("k", **{"rights": ["admin"]} | limits).secret
            ).keys.revoke_tokens("ana")


def test_jwks_admits_only_its_own_keys_and_is_not_fetched_for_each_token(open_store):
    ours, theirs = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    listed = {"keys": [{**ECAlgorithm.to_jwk(ours.public_key(), as_dict=True), "kid": "one"}]}
    with answering(json.dumps(listed).encode()) as (address, fetches):
        store = open_store(jwt_jwks_url=address)
        assert store.authenticate(signed(ours, "ES256")).scope().remember("x").user == "ana"
        for token in (signed(theirs, "ES256"), signed(), *(signed(ours, "ES256", kid) for kid in "abcd")):
            with pytest.raises(Forbidden, match="token is refused"):
                store.authenticate(token)
    assert len(fetches) <= 2


@pytest.mark.parametrize("answer", [b"<html>", b"[]", b'{"keys": []}', b'{"keys": [1]}'])
def test_broken_jwks_is_an_outage_and_admits_no_one(open_store, answer):
    with answering(answer) as (address, _), pytest.raises(Unavailable, match="JWKS_URL"):
        open_store(jwt_jwks_url=address).authenticate(
            signed(ec.generate_private_key(ec.SECP256R1()), "ES256")
        )
