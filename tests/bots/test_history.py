"""Who hears a group's earlier messages, judged by what reaches the model's prompt."""

import itertools
import re
import time

import pytest

from reticent import Unavailable
from tests.support import chat_model, postgres
from tests.support.platforms import ANA, BEN, BOT, ELI, GROUP, MAX, SUPERGROUP, WHATSAPP_GROUP, ZOE

CHAT, QUESTION = f"telegram:{GROUP}", "What is our lowest price for the roof?"
SECRET, LATER = "Our lowest price for the roof is 9,000", "The roof price is good until Friday"
OTHER_BOT = {**BOT, "id": 99, "username": "other_bot"}


@pytest.fixture
def model():
    with chat_model.serving() as model:
        model.says = "Let me see."
        yield model


@pytest.fixture
def store(restart, model):
    return restart(llm_url=model.url, llm_model="plain")


class Villa:
    """One group, driven in the same way on either platform."""

    def __init__(self, platform, model, is_telegram):
        self.platform, self.model, self.is_telegram, self.address = platform, model, is_telegram, GROUP
        platform.members = set()
        platform.set_clock(0)

    def account(self, person):
        return person if self.is_telegram else f"44{person}"

    def slip_in(self, *people):
        self.platform.members |= set(map(self.account, people))

    def slip_out(self, person):
        self.platform.members.remove(self.account(person))

    def change(self, person, is_in):
        (self.slip_in if is_in else self.slip_out)(person)
        if not self.is_telegram:
            return self.platform.change("added" if is_in else "removed", self.account(person))
        user = self.platform.user(person)
        fields = {"new_chat_members": [user]} if is_in else {"left_chat_member": user}
        return self.platform.message(person, chat=self.address, **fields)

    def join(self, person):
        self.platform.exchange(self.change(person, True))

    def leave(self, person):
        self.platform.exchange(self.change(person, False))

    def message(self, person, text):
        group = self.address if self.is_telegram else WHATSAPP_GROUP
        return self.platform.message(self.account(person), text, group)

    def say(self, person, text):
        return self.platform.exchange(self.message(person, text))

    def next_second(self):
        """Date the next event after the last count and before the next one. Platforms give only whole seconds."""
        time.sleep(1)
        self.platform.set_clock(-next(self.platform._numbers) - 1)

    def fail_next_count(self):
        self.platform.script["getChatMemberCount" if self.is_telegram else "group"] = [(500, {})]

    def prompt(self, person, *, in_private=False):
        account = self.account(person)
        if in_private:
            answer = self.platform.say(account, QUESTION, account if self.is_telegram else None)
        else:
            answer = self.say(person, f"@{'reticent_bot' if self.is_telegram else '15550783881'} {QUESTION}")
        assert answer == "Let me see."
        return self.model.prompt

    def hears(self, person, text=SECRET):
        """Whether the text reaches the model when this person asks in the group, and when they ask in private."""
        return text in self.prompt(person), text in self.prompt(person, in_private=True)


BOTH, ONLY_IN_PRIVATE, NEVER = (True, True), (False, True), (False, False)
only_telegram = pytest.mark.parametrize("empty", ["telegram"], indirect=True)
only_whatsapp = pytest.mark.parametrize("empty", ["whatsapp"], indirect=True)


@pytest.fixture(params=["telegram", "whatsapp"])
def empty(request, model):
    return Villa(request.getfixturevalue(request.param), model, request.param == "telegram")


@pytest.fixture
def villa(empty):
    """Ana, Eli and Max were there before the bot, and only Ana has written."""
    empty.slip_in(ANA, ELI, MAX)
    empty.say(ANA, SECRET)
    return empty


@pytest.mark.slow
def test_newcomer_hears_only_what_was_said_since_they_joined(villa):
    villa.join(BEN)
    villa.say(ANA, LATER)
    assert (villa.hears(BEN), villa.hears(BEN, LATER), villa.hears(ANA)) == (NEVER, BOTH, ONLY_IN_PRIVATE)
    villa.leave(BEN)
    assert villa.hears(ANA) == BOTH


@pytest.mark.slow
def test_member_from_before_the_bot_is_no_newcomer(villa):
    assert villa.hears(ANA) == villa.hears(ELI) == villa.hears(MAX) == BOTH


@pytest.mark.slow
def test_member_from_before_the_bot_is_known_after_a_newcomer_joins(villa):
    villa.join(BEN)
    assert villa.hears(ELI) == ONLY_IN_PRIVATE


@pytest.mark.slow
def test_missed_join_among_unknown_members_hides_the_history(villa):
    villa.slip_in(ZOE)
    assert villa.hears(ANA) == ONLY_IN_PRIVATE
    villa.say(ANA, LATER)
    assert (villa.hears(ZOE), villa.hears(ZOE, LATER)) == (NEVER, BOTH)


@pytest.mark.slow
def test_missed_join_gains_nothing_from_an_earlier_time_with_strangers(villa):
    villa.leave(MAX)
    assert villa.hears(ELI) == BOTH
    villa.slip_in(ZOE)
    assert villa.hears(ANA) == ONLY_IN_PRIVATE
    assert villa.hears(ZOE) == NEVER


@pytest.mark.slow
def test_leave_of_an_unknown_member_does_not_hide_a_missed_join(villa):
    villa.slip_in(ZOE)
    villa.leave(MAX)
    assert villa.hears(ZOE) == NEVER


@pytest.mark.slow
def test_missed_leave_of_a_participant_does_not_hide_a_missed_join(villa):
    villa.say(ELI, "Hello")
    villa.slip_out(ELI)
    villa.slip_in(ZOE)
    assert villa.hears(ZOE) == NEVER


@pytest.mark.slow
@only_telegram
@pytest.mark.parametrize("first_id", [None, 5, 1_900_000_000])
def test_lost_join_and_leave_do_not_cancel_out(villa, telegram, first_id):
    """Update ids are consecutive, except that they start again at random after a week without updates."""
    villa.change(MAX, False), villa.change(ZOE, True)
    if first_id:
        telegram.update_ids = itertools.count(first_id)
    villa.say(ANA, LATER)
    assert villa.hears(ANA) == ONLY_IN_PRIVATE
    assert (villa.hears(ZOE), villa.hears(ZOE, LATER)) == (NEVER, BOTH)


@pytest.mark.slow
@only_telegram
def test_lost_updates_hide_the_history_if_participants_cannot_be_confirmed(empty, telegram):
    empty.slip_in(ANA, ELI)
    empty.say(ANA, SECRET)
    empty.say(ELI, "Hello")
    empty.change(ELI, False), empty.change(ZOE, True)
    telegram.script["getChatMember"] = [telegram.error(400)] * 2
    assert SECRET not in empty.prompt(ANA)


@pytest.mark.slow
@only_telegram
def test_update_that_is_only_late_gives_the_history_back(villa, telegram):
    late = villa.message(ANA, "Hello")
    assert villa.hears(ELI) == NEVER
    telegram.exchange(late)
    assert SECRET in villa.prompt(ELI, in_private=True)
    assert villa.hears(MAX) == BOTH


@pytest.mark.slow
@only_telegram
def test_join_that_could_not_be_stored_counts_as_missed(villa, telegram, monkeypatch):
    def fail(*_, **__):
        raise Unavailable("The database did not answer.")

    with monkeypatch.context() as patch:
        patch.setattr("reticent.bots.rooms.record_presence", fail)
        for update in (villa.change(MAX, False), villa.change(ZOE, True)):
            assert telegram.post(update).status_code == 503
    assert villa.hears(ZOE) == NEVER


@pytest.mark.slow
@only_telegram
def test_updates_lost_before_the_bot_saw_a_group_hide_nothing(empty, telegram):
    telegram.whisper(BEN, "Hello")
    telegram.message(BEN, "Lost", BEN)
    empty.slip_in(ANA, ELI)
    empty.say(ANA, SECRET)
    assert empty.hears(ELI) == BOTH


@pytest.mark.slow
@only_telegram
@pytest.mark.parametrize("is_service_message", [True, False])
def test_joins_while_the_bot_was_out_of_the_group_count_as_missed(villa, telegram, is_service_message):
    villa.slip_out(MAX)
    villa.slip_in(ZOE)
    if is_service_message:
        telegram.say(ANA, new_chat_members=[BOT])
    else:
        telegram.exchange(telegram.status(BOT["id"], "administrator", was="left"))
    villa.say(ANA, LATER)
    assert (villa.hears(ZOE), villa.hears(ZOE, LATER)) == (NEVER, BOTH)


@pytest.mark.slow
@only_telegram
@pytest.mark.parametrize(("status", "expected"), [("administrator", BOTH), ("member", NEVER)])
def test_only_an_admin_sees_the_joins_of_a_group_with_hidden_members(empty, telegram, status, expected):
    telegram.about, telegram.bot_status, empty.address = {"has_hidden_members": True}, status, SUPERGROUP
    empty.slip_in(ANA, ELI, MAX)
    empty.say(ANA, SECRET)
    assert empty.hears(ELI) == expected


@pytest.mark.slow
@only_whatsapp
def test_list_of_members_tells_unknown_people_apart(villa):
    villa.slip_out(MAX)
    villa.slip_in(ZOE)
    assert (villa.hears(ZOE), villa.hears(ELI)) == (NEVER, ONLY_IN_PRIVATE)
    villa.slip_out(ZOE)
    assert villa.hears(ANA) == BOTH


@pytest.mark.slow
def test_join_that_is_reported_late_gives_the_others_their_history_back(villa):
    villa.next_second()
    joined = villa.change(ZOE, True)
    villa.say(ELI, "Hello")
    assert villa.hears(ANA) == ONLY_IN_PRIVATE
    villa.platform.exchange(joined)
    assert SECRET in villa.prompt(ELI, in_private=True)
    assert villa.hears(ZOE) == NEVER
    villa.leave(ZOE)
    assert villa.hears(ANA) == villa.hears(MAX) == BOTH


@pytest.mark.slow
def test_failed_count_hides_the_history_from_that_answer_only(villa, restart, model):
    villa.fail_next_count()
    assert SECRET not in villa.prompt(ANA)
    restart(llm_url=model.url, llm_model="plain")
    assert villa.hears(ANA) == BOTH


def test_failed_count_at_a_members_first_message_is_made_up_for(villa):
    villa.fail_next_count()
    villa.say(ELI, "Hello")
    assert SECRET in villa.prompt(ELI, in_private=True)


@pytest.mark.slow
def test_first_count_does_not_vouch_for_messages_before_it(empty):
    empty.slip_in(ANA, ELI)
    empty.fail_next_count()
    empty.say(ANA, SECRET)
    empty.slip_in(ZOE)
    assert (empty.hears(ZOE), empty.hears(ANA)) == (NEVER, ONLY_IN_PRIVATE)


@pytest.mark.slow
@pytest.mark.parametrize("is_reported", [True, False])
def test_member_who_comes_back_does_not_hear_what_they_missed(villa, is_reported):
    villa.say(ELI, "Hello")
    villa.leave(ELI)
    villa.say(ANA, LATER)
    (villa.join if is_reported else villa.slip_in)(ELI)
    assert (villa.hears(ELI, LATER), villa.hears(ELI)) == (NEVER, BOTH)


@pytest.mark.slow
@pytest.mark.parametrize("text", [LATER, f"/remember {LATER}"])
def test_message_that_arrives_after_a_later_join_stays_hidden(store, villa, text):
    late = villa.message(ANA, text)
    villa.join(BEN)
    villa.platform.exchange(late)
    assert (villa.hears(BEN, LATER), villa.hears(ELI, LATER)) == (NEVER, ONLY_IN_PRIVATE)
    assert store.debug.drift(full=True).findings == []


@pytest.mark.slow
@only_telegram
@pytest.mark.parametrize("command", ["", "/remember "])
@pytest.mark.parametrize("project", [None, "villa"])
def test_edit_after_a_join_is_learnt_and_stays_hidden(store, villa, telegram, command, project):
    store.projects.put("villa", members=[f"telegram:{ANA}"])
    store.chats.put(CHAT, project=project)
    telegram.exchange(original := villa.message(ANA, f"{command}The roof price is good until Monday"))
    villa.join(BEN)
    telegram.exchange(telegram.edit(original, command + LATER))
    assert (villa.hears(BEN, LATER), villa.hears(ANA, LATER)) == (NEVER, ONLY_IN_PRIVATE)
    assert "Monday" not in villa.model.prompt


def test_answer_is_withheld_from_an_unknown_member_who_joins_while_the_model_writes(villa, model):
    model.says = lambda request: villa.slip_in(ZOE) or "It is 9,000."
    assert villa.say(ANA, f"@reticent_bot @15550783881 {QUESTION}") == "I remember nothing about that."
    assert SECRET in model.prompt


@pytest.mark.slow
@only_telegram
def test_promotion_is_no_join(villa, telegram):
    telegram.exchange(telegram.status(ELI, "administrator", was="member"))
    assert villa.hears(ELI) == BOTH


@pytest.mark.slow
@only_telegram
def test_another_bot_is_a_newcomer_until_it_leaves(villa, telegram):
    villa.next_second()
    telegram.members.add(OTHER_BOT["id"])
    telegram.say(ANA, new_chat_members=[OTHER_BOT])
    assert SECRET not in villa.prompt(ANA)
    telegram.members.remove(OTHER_BOT["id"])
    telegram.say(ANA, left_chat_member=OTHER_BOT)
    assert SECRET in villa.prompt(ANA)


@pytest.mark.slow
@only_telegram
@pytest.mark.parametrize("about", [{}, {"username": "villa"}])
def test_telegram_says_whether_newcomers_see_the_history(villa, telegram, about):
    telegram.about = {"has_visible_history": True, **about}
    villa.join(BEN)
    villa.slip_in(ZOE)
    assert SECRET in villa.prompt(BEN, in_private=True)
    assert villa.hears(BEN) == BOTH
    villa.fail_next_count()
    assert SECRET not in villa.prompt(BEN)
    telegram.about = {}
    assert villa.hears(ZOE) == BOTH
    villa.leave(MAX)
    villa.join(MAX)
    assert villa.hears(MAX) == NEVER


@only_telegram
def test_visible_history_does_not_make_a_group_open(store, telegram, empty, staff):
    telegram.about = {"has_visible_history": True}
    assert "30%" in telegram.say(ANA, "/recall roof margin")


@pytest.mark.slow
@only_whatsapp
def test_count_without_a_list_hides_the_history_until_the_list_is_back(villa, whatsapp):
    whatsapp.shows_members = False
    assert SECRET not in villa.prompt(ELI)
    whatsapp.shows_members = True
    assert villa.hears(ELI) == BOTH


@pytest.mark.slow
@only_whatsapp
def test_erasure_takes_a_silent_member_out_of_the_census(store, villa, whatsapp):
    def marks():
        census = "SELECT census FROM reticent.bot_rooms WHERE tenant = %s AND address LIKE '%%=='"
        return set(postgres.value(store.database_url, census, [store.tenant])["cohorts"][0]["marks"])

    whatsapp.say(villa.account(ELI), "Hello")
    before = marks()
    store.privacy.erase(user=f"whatsapp:+{villa.account(ELI)}", immediately=True)
    assert (len(before), len(marks() & before)) == (2, 1)
    whatsapp.set_clock(1)
    assert (villa.hears(ELI), villa.hears(MAX)) == (NEVER, ONLY_IN_PRIVATE)


@pytest.mark.slow
def test_reticents_admin_shares_the_history_and_takes_that_back(store, villa):
    name = f"telegram:{MAX}" if villa.is_telegram else f"whatsapp:+44{MAX}"
    store.users.put("max", role="admin", aliases=[name])
    villa.join(BEN)
    assert villa.say(BEN, "/history share").startswith("Sorry")
    assert villa.hears(BEN) == NEVER
    assert "has shared this group's history" in villa.say(MAX, "/history share")
    assert villa.hears(BEN) == BOTH
    assert "is shared" in villa.say(BEN, "/history")
    assert villa.say(BEN, "/history hide").startswith("Sorry")
    assert "has stopped sharing" in villa.say(MAX, "/history hide")
    assert villa.hears(BEN) == NEVER
    logged = """
        SELECT l.details->>'history', p.id FROM reticent.compliance_log l
        JOIN reticent.pseudonyms p ON (p.tenant, p.pseudonym) = (l.tenant, l.object)
        WHERE action = 'chat.history_command' AND l.tenant = %s ORDER BY number"""
    rows = postgres.query(store.database_url, logged, [store.tenant])
    assert rows == [("shared", "max"), ("from_join", "max")]


@pytest.mark.slow
@only_telegram
def test_groups_admin_shares_the_history_only_if_the_group_is_told(villa, telegram):
    telegram.admins = {ELI}
    villa.join(BEN)
    assert telegram.whisper(ELI, "/history share").startswith("In a group")
    assert telegram.exchange(telegram.ephemeral(ELI, "/history share")).startswith("In a group")
    telegram.script["sendMessage"] = [(403, {})]
    assert villa.say(ELI, "/history share") == ""
    assert villa.hears(BEN) == NEVER
    assert villa.say(ELI, "/history share").startswith("Eli has shared")
    assert telegram.sent[-1]["chat_id"] == GROUP
    assert villa.hears(BEN) == BOTH


@pytest.mark.slow
@only_telegram
def test_bot_keeps_a_history_that_the_operator_shared(store, villa):
    store.chats.put(CHAT, history="shared")
    villa.join(BEN)
    villa.slip_in(ZOE)
    assert villa.hears(BEN) == BOTH


@pytest.mark.slow
@only_telegram
@pytest.mark.parametrize("is_late", [False, True])
def test_supergroup_keeps_everyones_presence(store, villa, telegram, is_late):
    villa.join(BEN)
    notice, villa.address = telegram.message(ANA, migrate_to_chat_id=SUPERGROUP), SUPERGROUP
    if not is_late:
        telegram.exchange(notice)
    villa.say(ELI, LATER)
    villa.say(BEN, "Hello")
    villa.join(ZOE)
    telegram.exchange(notice)
    heard = {
        person: [text in villa.prompt(person, in_private=True) for text in (SECRET, LATER)]
        for person in (ANA, ELI, BEN, ZOE)
    }
    assert heard == {ANA: [True, True], ELI: [True, True], BEN: [False, True], ZOE: [False, False]}
    villa.leave(BEN)
    villa.leave(ZOE)
    assert villa.hears(MAX) == villa.hears(MAX, LATER) == BOTH
    assert store.debug.drift(full=True).findings == []


@pytest.mark.slow
@only_whatsapp
@pytest.mark.parametrize(("person", "expected"), [(ANA, True), (BEN, False)])
def test_linked_account_keeps_its_presence(villa, telegram, model, person, expected):
    villa.join(BEN)
    villa.platform.say(villa.account(person), re.search(r"LINK[-\w]+", telegram.whisper(ZOE, "/link"))[0])
    telegram.whisper(ZOE, QUESTION)
    assert (SECRET in model.prompt) == expected
    villa.leave(BEN)
    assert villa.hears(ANA) == BOTH


@pytest.mark.slow
@only_whatsapp
@pytest.mark.parametrize(("person", "expected"), [(ANA, True), (ELI, True), (BEN, False)])
def test_changed_number_keeps_its_presence(villa, whatsapp, person, expected):
    villa.join(BEN)
    villa.slip_out(person)
    villa.slip_in(ZOE)
    whatsapp.exchange(whatsapp.system(villa.account(person), wa_id=villa.account(ZOE)))
    assert villa.hears(ZOE) == (False, expected)
    villa.leave(ZOE if person == BEN else BEN)
    assert villa.hears(MAX) == BOTH
