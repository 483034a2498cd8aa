import httpx2
import pytest

from reticent.http.oauth import CONSENT_PAGE
from tests.dashboard.forms import confirmation, send, words
from tests.support import interfaces, oauth
from tests.support.stand_in import answering


@pytest.mark.slow
def test_person_connects_an_app_in_the_browser_and_disconnects_it(browse, server, store):
    page = browse()
    page.context.clear_cookies()
    with answering(b"Connected") as (callback, _), interfaces.client(server) as http:
        app = oauth.App(http, client_name="<b>Notes</b>", redirect_uris=[callback])
        page.goto(app.url(redirect_uri=callback))
        page.get_by_label("API key").fill(store.keys.create("ana", user="ana").secret)
        page.keyboard.press("Enter")
        page.get_by_role("heading", name="Connect <b>Notes</b> to your memory?").wait_for()
        page.get_by_label("Store, change and forget").uncheck()
        page.get_by_role("button", name="Allow").click()
        page.wait_for_url(lambda url: url.startswith(callback))
        tokens = app.exchange(httpx2.URL(page.url).params["code"], redirect_uri=callback)
        assert (tokens["scope"], app.works(tokens)) == ("read", True)

        page.goto("/ui/mine")
        page.get_by_role("link", name="Apps").click()
        page.get_by_text("Disconnect…").click()
        page.get_by_role("button", name="Disconnect", exact=True).click()
        page.get_by_text("No app is connected").wait_for()
        assert not app.works(tokens)


def test_misspelt_user_is_questioned_before_the_app_acts_as_them(villa, visit):
    client = visit()
    client.follow_redirects = False
    page = client.get(oauth.App(client).url())
    assert '<option value="ana">' in page.text
    asked = send(client, page, CONSENT_PAGE, user="Anna", answer="allow")
    assert "There is no user Anna" in words(asked)
    assert "Did you mean ana?" in words(asked)
    assert "code" in oauth.told(send(client, asked, CONSENT_PAGE, confirmed=confirmation(asked)))
    assert "code" in oauth.told(send(client, asked, CONSENT_PAGE, user="ana", answer="allow"))
    assert (
        oauth.told(send(client, asked, CONSENT_PAGE, answer="deny", confirmed="x"))["error"]
        == "access_denied"
    )


def test_signing_out_to_use_another_key_keeps_the_apps_request(store, visit):
    client = visit("ana")
    signed_out = send(client, client.get(oauth.App(client).url()), "/ui/sign-out")
    assert "An app asks to connect" in signed_out.text
    page = send(client, signed_out, "/ui/sign-in", key=store.keys.create("eli", user="eli").secret)
    assert "It will act as eli" in words(page)
