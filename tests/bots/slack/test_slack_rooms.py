"""The room is everyone who can read the conversation."""

import pytest

from tests.support import chat_model
from tests.support.platforms import everything
from tests.support.slack import ANA, APP, CHANNEL, ELI, GUS, MAX, TEAM, ZOE, account

CHAT, PLUMBER = f"slack:{CHANNEL}", "The plumber comes on Tuesday"


def participants(store):
    return {name.removeprefix("slack:") for name in store.chats.get(CHAT).participants}


def tells_margin(slack):
    return "30%" in slack.ask(ANA, "what is the roof margin?")


def hears_in_private(slack, user):
    return "Tuesday" in slack.whisper(user, "When does the plumber come?")


@pytest.fixture
def channel(slack):
    return slack.channels[CHANNEL]


@pytest.mark.slow
def test_private_channels_room_is_its_members_from_every_page(store, slack, channel, margin):
    assert tells_margin(slack)
    assert participants(store) == {ANA, ELI}
    channel["members"] |= {MAX, GUS}
    assert not tells_margin(slack)
    assert participants(store) == {ANA, ELI, MAX, GUS}
    channel["members"].remove(GUS)
    assert tells_margin(slack)


@pytest.mark.slow
def test_public_channels_room_has_every_full_member_of_the_workspace(store, slack, channel, margin):
    channel["is_private"] = False
    slack.say(ANA, PLUMBER)
    store.projects.put("villa", members=[f"slack:{ANA}", f"slack:{ELI}"])
    store.chats.put(CHAT, project="villa")
    store.scope(project="villa").remember("The pool opens in June", visibility="team")
    assert (participants(store), tells_margin(slack)) == ({ANA, ELI, MAX}, True)
    assert "June" not in slack.ask(ANA, "/recall pool")
    assert [hears_in_private(slack, user) for user in (MAX, GUS, ZOE)] == [True, False, False]
    store.projects.add("villa", f"slack:{MAX}")
    assert "June" in slack.ask(ANA, "/recall pool")


@pytest.mark.slow
def test_converted_channel_is_followed_even_if_its_event_is_missed(store, slack, channel):
    slack.say(ANA, PLUMBER)
    slack.whisper(ANA, "/remember My plumber's name is Bo")
    assert not hears_in_private(slack, MAX)
    channel["is_private"] = False
    assert "Bo" not in slack.ask(ANA, "/recall plumber")
    assert hears_in_private(slack, MAX)
    channel["is_private"] = True
    assert not hears_in_private(slack, MAX)
    channel["is_private"] = False
    slack.say(ANA, "made this channel public", subtype="channel_convert_to_public")
    assert participants(store) == {ANA, ELI, MAX}


@pytest.mark.slow
def test_channels_newcomer_hears_its_history_until_they_leave(store, slack, channel):
    slack.say(ANA, PLUMBER)
    channel["members"].add(GUS)
    slack.exchange(slack.event("member_joined_channel", user=GUS, channel=CHANNEL))
    assert hears_in_private(slack, GUS)
    assert "Tuesday" in slack.ask(GUS, "when does the plumber come?")
    channel["members"].remove(GUS)
    slack.exchange(slack.event("member_left_channel", user=GUS, channel=CHANNEL))
    assert (participants(store), hears_in_private(slack, GUS)) == ({ANA, ELI}, False)


@pytest.mark.slow
def test_group_dms_newcomer_does_not_hear_its_history(slack, channel, margin):
    channel["is_mpim"] = True
    slack.say(ANA, PLUMBER)
    assert (tells_margin(slack), hears_in_private(slack, ELI)) == (True, True)
    channel["members"].add(MAX)
    assert "Tuesday" not in slack.ask(MAX, "when does the plumber come?")
    assert (hears_in_private(slack, MAX), hears_in_private(slack, ELI)) == (False, True)


@pytest.mark.parametrize(
    "fields",
    [{"is_ext_shared": True}, {"is_pending_ext_shared": True}, {"is_org_shared": True}, {"is_private": None}],
)
def test_shared_channel_has_strangers_though_all_its_members_are_staff(slack, channel, margin, fields):
    channel |= fields
    slack.say(ANA, PLUMBER)
    assert not tells_margin(slack)
    assert "Tuesday" in slack.ask(ELI, "when does the plumber come?")


def test_guests_outsiders_and_apps_are_clients(store, slack, channel, margin):
    slack.users["U0ONE"] = account("U0ONE", is_ultra_restricted=True)
    slack.users["U0GRID"] = account("U0GRID", team_id="E0ORG", enterprise_user={"teams": [TEAM]})
    channel["members"] |= {GUS, ZOE, APP, "U0ONE", "U0GRID", "U0HIDDEN", "U0GONE"}
    slack.say(ANA, "Hello")
    staff = {user.id.removeprefix("slack:") for user in store.users if user.role != "client"}
    assert (staff, participants(store) - staff) == (
        {ANA, ELI, "U0GRID"},
        {GUS, ZOE, APP, "U0ONE", "U0HIDDEN"},
    )
    assert ["30%" in slack.whisper(user, "What is the roof margin?") for user in (MAX, GUS)] == [True, False]


@pytest.mark.slow
def test_member_who_becomes_a_guest_becomes_a_client(slack, margin):
    assert tells_margin(slack)
    for user in (ELI, MAX):
        assert "30%" in slack.whisper(user, "What is the roof margin?")
        slack.users[user]["is_restricted"] = True
    assert "30%" not in slack.whisper(MAX, "What is the roof margin?")
    slack.exchange(slack.event("user_change", user=slack.users[ELI]))
    assert not tells_margin(slack)


@pytest.mark.slow
def test_failed_lookup_takes_no_role_away(slack, margin):
    assert tells_margin(slack)
    slack.script["users.info"] = [slack.error("accesslimited")]
    assert "30%" in slack.whisper(ANA, "What is the roof margin?")
    assert slack.script["users.info"] == []


@pytest.mark.slow
def test_operators_roles_are_kept(store, slack, margin, restart):
    store.users.put("eli", role="client", aliases=[f"slack:{ELI}"])
    assert not tells_margin(slack)
    restart(slack_member_role="client")
    assert "30%" not in slack.whisper(MAX, "What is the roof margin?")


@pytest.mark.parametrize("method", ["conversations.info", "conversations.members", "users.list"])
@pytest.mark.parametrize("failure", [(500, {}), (200, {"ok": True}), ("hang up", None)])
def test_channel_whose_readers_cannot_be_listed_has_strangers(slack, channel, margin, method, failure):
    channel["is_private"] = False
    slack.script[method] = [failure]
    assert (tells_margin(slack), tells_margin(slack)) == (False, True)


def test_public_channel_of_a_large_workspace_has_strangers(slack, channel, margin, monkeypatch):
    monkeypatch.setattr("reticent.bots.slack.workspace._MAX_READERS", 2)
    assert tells_margin(slack)
    channel["is_private"] = False
    assert not tells_margin(slack)


def test_room_of_over_a_hundred_is_confirmed_with_few_calls(store, slack, channel, margin):
    slack.users |= {id: account(id) for id in (f"U1{number:03}" for number in range(110))}
    channel["is_private"], slack.page_size = False, 100
    assert tells_margin(slack)
    assert (len(participants(store)), slack.calls.count("users.list")) == (113, 2)
    assert len(slack.calls) < 10


@pytest.mark.slow
def test_erased_member_is_a_stranger_and_is_not_stored_again(store, slack, margin, url, tenant):
    slack.exchange(said := slack.message(ELI, "My zqxwombat is ill"))
    store.privacy.erase(user=f"slack:{ELI}", immediately=True)
    slack.exchange(said)
    assert not tells_margin(slack)
    assert [word for word in (ELI, "zqxwombat") if word in everything(url, tenant)] == []


def test_only_the_workspaces_admin_is_a_channels_admin(slack):
    slack.users[ZOE]["is_admin"] = True
    slack.channels[CHANNEL]["members"] |= {MAX, ZOE}
    answers = [slack.ask(user, "/history share").split()[0] for user in (ANA, ZOE, MAX)]
    assert answers == ["Sorry,", "Sorry,", "Max"]


@pytest.mark.slow
def test_model_gets_the_profile_in_private_and_the_room_in_a_channel(slack, restart):
    with chat_model.serving() as model:
        restart(llm_url=model.url, llm_model="plain")
        slack.whisper(ANA, "I'm allergic to peanuts.")
        assert slack.whisper(ANA, "Suggest a lunch") == model.says
        assert (
            "peanuts"
            in model.requests[-1]["messages"][0]["content"] + model.requests[-1]["messages"][-1]["content"]
        )
        slack.say(ELI, "I am hungry")
        slack.ask(ANA, "suggest a lunch")
        assert ("peanuts" in model.prompt, "slack:" in model.prompt, "Ana, Eli" in model.prompt) == (
            False,
            False,
            True,
        )
