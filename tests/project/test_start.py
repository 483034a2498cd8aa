import html
import json
import re
import subprocess

import pytest

from tests.dashboard.forms import send, words
from tests.support import interfaces


def curl_lines(server):
    lines = re.findall(r"(?m)^  (curl .*)$", server.log.read_text())
    return [json.loads(subprocess.check_output(["bash", "-c", line])) for line in lines]


def started(url, *flags, **env):
    return interfaces.running(
        [*interfaces.RETICENT, "start", "--port", "0", *flags], "Ctrl-C", RETICENT_DATABASE_URL=url, **env
    )


@pytest.mark.slow
def test_start_prints_requests_that_work(url, tenant):
    with started(url, RETICENT_TENANT=tenant) as server:
        note, answer = curl_lines(server)
    assert server.address.startswith("http://127.0.0.1:")
    assert answer["hits"][0]["memory"] == note


@pytest.mark.slow
def test_demo_gives_each_room_its_own_answer(empty_database):
    with started(empty_database, "--demo") as server:
        crew, owners, marta, ines = server.log.read_text().split("\n\n")[1:5]
        (answer,) = curl_lines(server)
        with interfaces.client(server) as browser:
            browser.follow_redirects = True
            alone = browser.get(re.search(r"/ui/sign-in\S+", server.log.read_text())[0])
            joined = browser.get(
                html.unescape(re.search(r'href="([^"]+)" aria-label="Add ines', alone.text)[1])
            )
            made = send(browser, browser.get("/ui/people/keys"), "/ui/people/keys", name="phone", user="ines")

    def secrets(room):
        return [
            word
            for word in ("Thursday", "bill the owners", "bonus", "valve", "sell my share")
            if word in room
        ]

    assert secrets(crew) == ["Thursday", "bill the owners", "valve"]
    assert secrets(owners) == secrets(json.dumps(answer)) == ["Thursday"]
    assert secrets(marta) == ["Thursday", "bill the owners", "bonus", "valve"]
    assert secrets(ines) == ["Thursday", "sell my share"]
    said = [re.search(r'(?s)id="said".*?</ul>', page.text)[0] for page in (alone, joined)]
    assert list(map(secrets, said)) == [["bill the owners", "bonus", "valve"], ["Thursday"]]
    assert "only for the user ines. It does not expire" in words(made)
