"""What the console refuses. The routes come from the application, so a new one is covered too."""

import re
import time
from urllib.parse import quote

import pytest

from nezuban.console import codes, limits, tokens
from nezuban.console.app import make_app
from nezuban.console.areas import load_areas
from nezuban.console.site import Site
from tests.memory.talk import stratum
from tests.service.console.filling import fill


@pytest.fixture(scope="module")
def routes(console):
    found = [
        (max(route.methods - {"HEAD"}), re.sub(r"\{\w+\}", "main", route.path))
        for route in make_app(Site(console.home, load_areas())).routes
    ]
    assert {("POST", "/r/main/send"), ("GET", "/r/main/live"), ("GET", "/api/v1/status")} < {*found}
    assert {("POST", "/r/main/chat/send"), ("POST", "/engines/edit")} < {*found}
    return found


@pytest.fixture
def own(site):
    """For a test that uses up a rate, or changes the config."""
    site.configure(agent="none")
    return site.open()


@pytest.fixture(params=[0, 1])
def private(request, routes):
    """Half at a time, since there are more than strangers may ask for in a minute."""
    found = [route for route in routes if route[1] != "/pair" and "/static/" not in route[1]]
    return found[request.param :: 2]


def statuses(routes, page, api, **headers):
    clients = {True: api, False: page}
    return {
        clients[path.startswith("/api/")].request(method, path, headers=headers).status_code
        for method, path in routes
    }


def test_every_route_refuses_a_request_without_a_token(own, private):
    stranger = own.stranger(Origin=own.url, **{"Tailscale-User-Login": "me"})
    assert statuses(private, stranger, stranger) == {401}


def test_every_route_refuses_a_revoked_token(own, private):
    page, api = own.device(), own.api(*tokens.SCOPES)
    assert page.get("/").is_success
    assert api.get("/api/v1/status").is_success
    for client in (page, api):
        tokens.revoke(own.home, client.holder.id)
    assert statuses(private, page, api) == {401}


@pytest.mark.parametrize("origin", ["https://elsewhere.example", "null", "http://127.0.0.1:1"])
def test_every_route_refuses_a_foreign_origin(console, routes, origin):
    assert statuses(routes, console.device(), console.api(*tokens.SCOPES), Origin=origin) == {403}


@pytest.mark.parametrize(
    "host", ["elsewhere.example", "localhost.elsewhere.example", "a@localhost"]
)
def test_every_route_refuses_a_foreign_host(console, routes, host):
    assert statuses(routes, console.device(), console.api(*tokens.SCOPES), Host=host) == {421}


def test_a_cookie_posts_only_from_the_consoles_own_page(console, routes):
    page = console.device()
    embedded = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}
    del page.headers["Origin"]
    posts = [(method, path) for method, path in routes if method == "POST" and "/api/" not in path]
    assert statuses(posts, page, None) == {403}
    assert page.get("/", headers=embedded).status_code == 403
    tapped = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert page.get("/", headers=tapped).is_success


def test_a_token_opens_no_page_and_a_cookie_no_api(console):
    page, api = console.device(), console.api(*tokens.SCOPES)
    secret = api.headers["Authorization"].split()[1]
    assert page.get("/api/v1/status").status_code == 401
    assert api.get("/", headers={"Cookie": f"{page.cookie['name']}={secret}"}).status_code == 401


def test_the_configured_address_is_allowed_and_gets_a_secure_cookie(own):
    proxied = own.stranger(Host="mac.example.ts.net", Origin="https://mac.example.ts.net")
    assert proxied.get("/pair").status_code == 421
    own.run("console", "enable", "--url", "https://Mac.example.ts.net/")
    cookie = proxied.post("/pair", data={"code": own.code()}).headers["set-cookie"].lower()
    assert all(mark in cookie for mark in ("secure", "httponly", "samesite=lax"))


def test_pairing_is_rate_limited_and_strangers_lock_no_device_out(own):
    stranger = own.stranger(Origin=own.url)
    assert stranger.post("/pair", content=b"x" * 3000).status_code == 413
    tries = [stranger.post("/pair", data={"code": "X"}) for _ in range(limits.PAIRING_RATE)]
    assert [answer.status_code for answer in tries[-2:]] == [403, 429]
    assert stranger.post("/pair", data={"code": own.code()}).status_code == 429
    looks = [stranger.get("/").status_code for _ in range(limits.STRANGER_RATE + 1)]
    assert looks[-2:] == [401, 429]
    assert own.device().get("/").is_success


def test_a_rate_is_for_each_holder_and_recovers():
    rate = limits.Rate(2)
    assert [rate.allows(time, 1) for time in (0, 1, 2, 60.5)] == [True, True, False, True]
    assert rate.allows(2, 2)


def test_a_code_works_once_for_a_while_and_dies_of_wrong_guesses(site):
    def works(code, after=0):
        return codes.redeem(site.home, code, time.time() + after)

    code = site.code()
    assert [works(code), works(code)] == [True, False]
    assert not works(site.code(), after=codes.LIFETIME + 1)
    old, code = site.code(), site.code()
    assert not any(works(old) for _ in range(codes.TRIES))
    assert not works(code)


def test_no_secret_is_stored(site):
    secret, code = site.json("console", "token", "x", "--scope", "send")["token"], site.code()
    files = list(site.home.root.glob("console.db*"))
    stored = b"".join(path.read_bytes() for path in files)
    assert tokens.digest(secret).encode() in stored
    assert secret.encode() not in stored
    assert code.replace("-", "").encode() not in stored
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}


@pytest.mark.parametrize("words", ["pair", "console token x --scope approve", "console enable"])
def test_a_resident_cannot_let_itself_in(site, words):
    done = site.run(*words.split(), env={"NEZUBAN_RESIDENT": "main"}, status=3)
    assert "inside a resident" in done.stderr
    assert not (site.home.root / "console.db").exists()


def test_a_large_body_is_refused_even_in_chunks(console):
    chunks = (b"x" * 100_000 for _ in range(limits.LARGEST_BODY // 100_000 + 1))
    assert console.device().post("/r/main/send", content=chunks).status_code == 413


def test_every_answer_carries_the_content_policy(console):
    for path in ("/", "/nowhere", "/api/v1/status", "/static/0/console.css"):
        policy = console.device().get(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy


def test_no_name_or_path_reaches_outside_a_residents_folder(console):
    fill(console, "other", days=1)
    theirs = stratum(console.folder("other"), "theirs", "the-other-secret")
    stratum(console.folder(), "own", "Mine.")
    (console.home.root / "outside.md").write_text("the-other-secret")
    page = console.device()
    night = next(r["id"] for r in console.history("other"))
    assert page.get(f"/r/other/nights/{night}").is_success
    assert page.get(f"/r/main/nights/{night}").status_code == 404
    names = ["../../other/strata/theirs.md", str(theirs), "../../../outside.md", "a\0b"]
    for name in [*names, "references/../../../outside.md", "../config.toml"]:
        segment = quote(name, safe="")
        answers = [
            page.get(f"/r/main/strata/{segment}"),
            page.get(f"/r/{segment}/strata"),
            page.get(f"/static/0/{segment}"),
            page.get(f"/r/main/traces/{segment}"),
            page.get(f"/r/main/preferences/{segment}"),
            page.post("/personas/edit", data={"name": name, "text": "x"}),
            page.post("/personas/delete", data={"name": name, "sure": name}),
            page.get("/r/main/detail", params={"id": name}),
            page.post("/r/main/compose", data={"strata": name}),
            page.post("/r/main/prune/split", data={"session": name}),
            console.api("search").get("/api/v1/search", params={"q": "x", "resident": name}),
        ]
        assert {answer.status_code for answer in answers} <= {400, 404}, name
        assert not any("the-other-secret" in answer.text for answer in answers)
    written = page.post("/r/main/write", data={"title": "../../up", "notes": "x"}).json()["go"]
    assert (console.folder().strata / written.rpartition("/")[2]).is_file()
