import io

import pytest

from reticent import InvalidInput
from tests.support import texts
from tests.support.chat_exports import detect_and_read, zip_of

USERS = [
    {"id": "U1", "name": "ana", "profile": {"real_name": "Ana Reis", "email": "ana@example.org"}},
    {"id": "U2", "name": "ben", "real_name": "Ben Okoro"},
    {"id": "U3", "name": "cy", "real_name": "Cy Lund"},
    {"id": "U4", "name": "silent", "real_name": "Cy Lund"},
]
MAP = {"ana@example.org": "ana", "Ben Okoro": "ben", "U3": "cy", "silent": "dee"}


def said(user, second, text, **fields):
    return {"type": "message", "user": user, "ts": f"{1710406800 + second}.000100", "text": text, **fields}


def workspace(general=None, root=""):
    members = {
        "users.json": USERS,
        "channels.json": [{"id": "C1", "name": "général", "members": ["U1"]}],
        "groups.json": [{"id": "G1", "name": "pay", "members": ["U1", "U2"]}],
        "dms.json": [{"id": "D1", "members": ["U2", "U3"]}],
        "mpims.json": [{"id": "G2", "name": "mpdm-ana--cy-1", "members": ["U1", "U3", "U9"]}],
        "général/2024-03-14.json": general or [said("U1", 0, "public")],
        "pay/2024-03-14.json": [said("U2", 1, "pay")],
        "D1/2024-03-14.json": [said("U3", 2, "direct")],
        "mpdm-ana--cy-1/2024-03-14.json": [said("U1", 3, "group")],
        "unlisted/2024-03-14.json": [said("U9", 4, "unlisted")],
    }
    return io.BytesIO(zip_of({root + name: content for name, content in members.items()}))


def public_messages(general):
    detected, messages, skipped = detect_and_read(workspace(general, root="Export/").read())
    assert detected == "slack"
    return [message for message in messages if message.members is None], skipped


def read_by(store, user):
    return sorted(texts(store.scope(user=user).memories()))


@pytest.fixture
def staff(store):
    for user in MAP.values():
        store.users.put(user, role="employee")
    return store


def test_threads_are_sessions_and_notices_are_skipped():
    thread = {"thread_ts": "1710406800.000100"}
    messages, skipped = public_messages(
        [
            said("U2", 9, "In the shed", **thread),
            said("U1", 0, "Where is the ladder?", **thread),
            said("U3", 5, "Lunch?", edited={"ts": "1710406900.000000"}),
            said("U3", 1, "<@U3> has joined the channel", subtype="channel_join"),
            said("U3", 2, "This message was deleted.", subtype="tombstone"),
            said("U3", 3, "", files=[{"name": "a.png"}]),
        ]
    )
    assert [(one.speaker, one.text, f"{one.at:%F %T}", one.is_session) for one in messages] == [
        ("Ana Reis", "Where is the ladder?", "2024-03-14 09:00:00", True),
        ("Cy Lund (U3)", "Lunch?", "2024-03-14 09:00:05", False),
        ("Ben Okoro", "In the shed", "2024-03-14 09:00:09", True),
    ]
    assert messages[0].conversation == messages[2].conversation != messages[1].conversation == "#général"
    assert messages[1].edited_at > messages[1].at
    assert skipped == {"system": 1, "deleted": 1, "media": 1}


def test_markup_reads_as_slack_shows_it():
    written = (
        "<@U2> <!here> <#C1> <#G1|> <https://a.example/?x=1&amp;y|plan> <mailto:a@b.c|a@b.c> &lt;@U2&gt;"
    )
    (message,), _ = public_messages([said("U1", 0, written)])
    assert message.text == "@Ben Okoro @here #général #G1 plan (https://a.example/?x=1&y) a@b.c <@U2>"


def test_bot_cannot_pass_for_a_member():
    bot = {"subtype": "bot_message", "bot_id": "B1", "username": "ana", "attachments": [{"text": "Deployed"}]}
    (message,), _ = public_messages([said(None, 0, "", **bot)])
    assert (message.speaker, message.text) == ("ana (B1)", "Deployed")


@pytest.mark.parametrize("options", [{}, {"visibility": "team"}, {"visibility": "public"}])
def test_private_conversations_reach_only_their_members(staff, options):
    report = staff.scope().import_file(workspace(), users=MAP, **options)
    assert (report.added, report.skipped) == (4, {"private": 1})
    public = ["public"] if options else []
    assert read_by(staff, "ana") == ["group", "pay", "public"]
    assert read_by(staff, "ben") == ["direct", "pay", *public]
    assert read_by(staff, "cy") == ["direct", "group", *public]
    assert read_by(staff, "dee") == texts(staff.scope().memories()) == public
    assert staff.scope().import_file(workspace(), users=MAP, **options).unchanged == 4


def test_audience_narrows_private_conversations_too(staff):
    staff.scope().import_file(workspace(), users=MAP, audience={"users": ["ben", "dee"]})
    assert read_by(staff, "ana") == ["group", "public"]
    assert read_by(staff, "ben") == ["direct", "pay", "public"]
    assert read_by(staff, "dee") == ["public"]


def test_without_a_map_only_public_channels_come_in(staff):
    report = staff.scope().import_file(workspace())
    assert (read_by(staff, "ben"), report.skipped) == (["public"], {"private": 4})
    assert "private channels" in report.warnings[0]


def test_user_gets_only_their_own_private_conversations_and_shares_none(staff):
    staff.scope(user="ana").import_file(workspace(), visibility="team")
    assert read_by(staff, "ana") == ["group", "pay", "public"]
    assert read_by(staff, "dee") == ["public"]
    staff.scope(user="eve").import_file(workspace(), users={"U2": "eve"})
    assert set(read_by(staff, "eve")) == {"direct", "pay", "public"}


def test_import_into_a_chat_opens_no_private_conversation_to_it(staff):
    staff.chats.put("office", participants=["ana", "ben", "cy", "dee"])
    staff.scope(chat="office").import_file(workspace(), users=MAP)
    assert texts(staff.scope(user="dee", chat="office").memories()) == ["public"]


def test_name_that_two_people_share_maps_neither(staff):
    with pytest.raises(InvalidInput, match="'Cy Lund' is mapped"):
        staff.scope().import_file(workspace(), users={"Cy Lund": "cy"})


def test_what_an_app_posts_in_a_persons_name_is_not_their_own_word():
    messages, _ = public_messages([said("U1", 0, "I'm vegan"), said("U1", 1, "I'm vegan", bot_id="B1")])
    assert ["forwarded_from" in one.metadata for one in messages] == [False, True]
