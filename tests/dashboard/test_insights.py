import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from reticent import Forbidden
from reticent.answers.operations import ask
from reticent.core.caller import caller_of
from reticent.core.client import invoke
from reticent.core.credentials import RIGHTS
from reticent.diagnostics import insights
from reticent.diagnostics.operations import debug_insights
from tests.support import interfaces

MARKUP = '<img src=x onerror="alert(1)">'


def view(store, days, agent=None):
    return invoke(store, debug_insights, days=days, agent=agent)


def figure(response, title):
    return re.search(rf"<dt>{title}</dt><dd><b>(.*?)</b>", response.text)[1]


def used(scope, text, **fields):
    note = scope.remember(text, **fields)
    scope.recall(text, limit=1, use=True)
    return note


def test_figures_count_what_was_stored_and_asked(store):
    clerk = store.scope(user="ana", agent="clerk", workflow="intake")
    clerk.recall("anything")
    for days, type in ((40, "task"), (3, "task"), (-5, None)):
        clerk.remember(f"Note {days}", type=type, valid_from=datetime.now(UTC) - timedelta(days))
    gate = used(clerk, "The gate opens at nine")
    clerk.forget(clerk.remember("A mistake", type="error").id)
    store.scope(user="ana", agent="other").remember("Elsewhere")

    figures, most_used = view(store, 7, "clerk")

    assert [day.memories for day in figures.days] == [1, 1, 1, 2, 2, 2, 4]
    assert figures.types == {"note": 2, "task": 2}
    assert figures.tiers == {"session": 4, "temporary": 0, "standard": 0, "eternal": 0}
    assert (figures.recalls.attempts, figures.recalls.empty, figures.recalls.failed) == (2, 1, 0)
    assert figures.days[-1].recalls == figures.recalls
    assert [(one.id, one.uses) for one in most_used] == [(gate.id, 1)]


def test_ended_note_is_not_counted(store, ana):
    for rent in (900, 950):
        ana.remember(f"The rent is {rent}", key="rent")
    assert view(store, 7)[0].memories == 1


def test_figures_are_kept_until_refreshed_and_each_view_is_logged(store, ana, visit):
    client = visit()
    assert "Nothing is remembered yet" in client.get("/ui/insights").text
    ana.remember("The gate opens at nine")
    before = len(store.audit.log(operation="debug.insights").items)
    assert figure(client.get("/ui/insights"), "Memories") == "0"
    assert len(store.audit.log(operation="debug.insights").items) == before + 1
    assert figure(client.submit("/ui/insights/refresh"), "Memories") == "1"


def test_stale_figures_are_counted_again_in_the_background(store, ana, monkeypatch):
    view(store, 7)
    ana.remember("The gate opens at nine")
    monkeypatch.setattr(insights, "FRESH_SECONDS", 0)
    assert view(store, 7)[0].memories == 0
    interfaces.wait_for(lambda: view(store, 7)[0].memories == 1, 20)


def test_erasure_drops_the_figures_even_while_they_are_counted(store, ana, monkeypatch):
    ana.remember("I am allergic to walnuts", type="allergy")
    count = insights.count_figures

    def count_then_erase(*arguments):
        figures = count(*arguments)
        store.privacy.erase(user="ana", immediately=True)
        return figures

    assert view(store, 7)[0].types == {"allergy": 1}
    with monkeypatch.context() as patch:
        patch.setattr(insights, "count_figures", count_then_erase)
        view(store, 30)
    assert [view(store, days)[0].types for days in (7, 30)] == [{}, {}]


@pytest.mark.slow
def test_text_is_checked_at_each_view(store, ana, visit):
    store.users.put("ana", role="employee")
    store.users.put("eli", role="employee")
    used(ana, "I am allergic to walnuts")
    used(ana, "Our margin is a third", visibility="team")
    gate = used(ana, "The gate opens at nine", visibility="public")
    service, blind, eli = visit(), visit(rights=["debug"]), visit("eli")

    def shown(client):
        page = client.get("/ui/insights").text
        return [word for word in ("walnuts", "margin", "gate opens") if word in page]

    assert [shown(service), shown(blind), shown(eli)] == [
        ["margin", "gate opens"],
        [],
        ["margin", "gate opens"],
    ]
    assert [figure(client.get("/ui/insights"), "Memories") for client in (service, eli)] == ["3", "2"]
    store.users.put("eli", role="client")
    ana.forget(gate.id)
    assert [shown(service), shown(eli)] == [["margin"], []]


def test_bound_keys_see_only_their_reach(store, visit):
    store.projects.put("villa", members=["ana"])
    store.scope(user="ana", agent="clerk", project="villa").remember("One")
    store.scope(user="ana", agent="other").remember("Two")
    clerk, villa = visit(agent="clerk"), visit(project="villa")
    assert [figure(client.get("/ui/insights"), "Memories") for client in (clerk, villa)] == ["1", "1"]
    assert clerk.get("/ui/insights?agent=other").status_code == 403
    assert "Job health" not in villa.get("/ui/insights").text
    assert clerk.get("/ui/insights?days=8").status_code in (400, 422)
    with pytest.raises(Forbidden):
        view(store.authenticate(store.keys.create("reader").secret), 7)


def test_costs_are_shown_dearest_first(store, visit):
    for agent, cost in (("cheap", 0.002), ("dear", 1.5), ("unknown", None)):
        caller = caller_of(store)
        with caller.begin(ask, caller.principal(agent=agent)) as call:
            call.record.cost, call.record.degraded = cost, "keyword"
    page = visit().get("/ui/insights")
    assert re.findall(r"\$[\d.]+", page.text)[:4] == ["$1.50", "$1.50", "$0.0020", "$0.00"]
    assert (figure(page, "Degraded recalls"), "1 without a price" in page.text) == ("3", True)


@pytest.mark.slow
def test_filter_and_refresh_in_a_browser_where_markup_stays_text(store, browse):
    marked = store.scope(agent=MARKUP, workflow=MARKUP)
    used(marked, MARKUP, type=MARKUP)
    store.scope(agent="other").remember("The gate opens at nine")
    page = browse()
    page.get_by_label("Agent").fill(MARKUP)
    page.get_by_role("combobox", name="Period").select_option("7")
    page.get_by_role("button", name="Show").click()
    page.get_by_role("img", name="From 0 to 1 memories in 7 days").wait_for()
    assert page.locator("#most-used a").inner_text() == MARKUP

    marked.remember("Another")
    page.get_by_role("button", name="Refresh").click()
    page.get_by_role("img", name="From 0 to 2 memories in 7 days").wait_for()
    page.set_viewport_size({"width": 390, "height": 800})
    assert (page.locator("main img").count(), page.evaluate("document.body.scrollWidth")) == (0, 390)


@pytest.mark.slow
def test_client_in_a_browser_sees_no_staff_note(store, browse):
    used(store.scope(), "Our margin is a third", type="pricing")
    used(store.scope(), "The gate opens at nine", visibility="public")
    page = browse("ben", RIGHTS)
    assert page.locator("#most-used a").all_inner_texts() == ["The gate opens at nine"]
    assert ("a third" in page.content(), "pricing" in page.content()) == (False, False)


@pytest.mark.slow
def test_move_to_the_multilingual_model_is_shown(store, ana, visit):
    assert "multilingual" not in visit().get("/ui/insights").text
    ana.remember_many(["Я живу в Казани", "У меня есть кошка", "Мне нравится чай"])
    store.jobs.run("language")
    assert "moved to the multilingual model" in visit().get("/ui/insights").text


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_days_are_those_of_the_viewers_zone(store, ana, visit, zone):
    midnight = datetime.now(ZoneInfo(zone)).replace(hour=0, minute=0, second=0, microsecond=0)
    for minutes in (-1441, -1440, -1):
        ana.remember(f"Note {minutes}", valid_from=midnight + timedelta(minutes=minutes))
    ana.recall("note")
    view(store, 7)

    days = invoke(store, debug_insights, days=7, timezone=zone)[0].days[-3:]

    assert [(day.dated, day.recalls.attempts) for day in days] == [(1, 0), (2, 0), (0, 1)]
    assert days[-1].date == midnight.date()
    client = visit()
    client.cookies.set("reticent_zone", zone)
    yesterday = days[1].date
    assert re.search(rf">{yesterday.day} {yesterday:%b}</th>\s*<td[^>]*>2<", client.get("/ui/insights").text)
