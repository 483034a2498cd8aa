"""Every page, with the demo's data: axe finds no serious fault, nothing overflows, and a keyboard is enough."""

import pytest

from reticent.cli import demo
from reticent.core.credentials import RIGHTS
from tests.support import browser as browsers
from tests.support import interfaces, node, oauth, texts

pytestmark = pytest.mark.slow

AXE_VERSION = "4.11.0"
RUN_AXE = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(one => ["serious", "critical"].includes(one.impact))
    .map(one => `${one.id}: ${one.nodes[0].html}`)"""


@pytest.fixture(scope="module")
def axe():
    return (node.modules("axe", {"axe-core": AXE_VERSION}) / "axe-core/axe.min.js").read_text()


@pytest.mark.parametrize(
    ("user", "rights", "width", "scheme", "least"),
    [
        ("marta", RIGHTS, 1280, "light", 35),
        ("ines", ["read", "write"], 360, "dark", 15),
        (None, ["compliance", "admin", "debug"], 360, "light", 20),
    ],
    ids=["admin", "client", "officer"],
)
def test_no_page_has_a_serious_fault_or_overflows(store, browse, axe, user, rights, width, scheme, least):
    demo.load(store)
    page, faults = browse(user, rights), {}
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    for url in browsers.tour(page, f"/ui/room?chat=owners&q={demo.QUESTION}" if user else "/"):
        page.evaluate(axe)
        faults[url] = page.evaluate(RUN_AXE) + ["too wide"] * (
            page.evaluate("document.body.scrollWidth") > width
        )
    assert {url: found for url, found in faults.items() if found} == {}
    assert len(faults) >= least


@pytest.mark.parametrize("width", [1280, 360])
def test_question_receipt_template_consent_and_sign_in_have_no_serious_fault(
    villa, server, browse, axe, width
):
    villa.scope(user="eli").remember("Our margin", visibility="team")
    receipt, page = villa.privacy.erase(user="cat", immediately=True), browse()
    page.set_viewport_size({"width": width, "height": 800})

    def faults():
        page.evaluate(axe)
        return page.evaluate(RUN_AXE) + ["too wide"] * (page.evaluate("document.body.scrollWidth") > width)

    page.goto(f"/ui/audit/receipt?id={receipt.id}")
    assert faults() == []
    page.goto("/ui/people/templates?name=default")
    page.get_by_role("button", name="Pin version 0").press("Enter")
    page.get_by_text("is pinned").wait_for()
    assert faults() == []
    page.goto("/ui/people?id=ben")
    page.get_by_label("Role").select_option("employee")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("will be able to read 1 more memory").wait_for()
    assert faults() == []
    with interfaces.client(server) as http:
        page.goto(oauth.App(http).url())
    page.get_by_label("Act as the user").fill("Anna")
    page.keyboard.press("Enter")
    page.get_by_text("Did you mean ana?").wait_for()
    assert faults() == []
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("API key").wait_for()
    assert faults() == []


def test_note_is_shared_revised_and_forgotten_by_keyboard_alone(villa, browse):
    page, ben = browse("ana", ["read", "write"]), villa.scope(user="ben")

    def tab_to(target):
        target.wait_for()
        for _ in range(60):
            if target.evaluate("element => element === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {target}")

    def press(role, name):
        tab_to(page.get_by_role(role, name=name, exact=True) if role else page.get_by_text(name))
        page.keyboard.press("Enter")

    press("link", "Add a note")
    tab_to(page.get_by_label("Text"))
    page.keyboard.type("The roofers come")
    tab_to(page.get_by_label("Who may read it"))
    page.keyboard.press("End")
    page.get_by_text("Clients: ben").wait_for()
    press("button", "Remember")
    press(None, "Revise…")
    tab_to(page.get_by_label("Text"))
    page.keyboard.press("Control+A")
    page.keyboard.type("The roofers came")
    press("button", "Save")
    page.get_by_text("Revised.").wait_for()
    assert texts(ben.memories()) == ["The roofers came"]
    press(None, "Forget…")
    press("button", "Forget")
    page.get_by_role("button", name="Undo").wait_for()
    assert texts(ben.memories()) == []
    press("button", "Sign out")
    page.get_by_label("API key").wait_for()
