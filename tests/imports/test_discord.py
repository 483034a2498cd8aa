from tests.support.chat_exports import detect_and_read, zip_of

MIRA = {"id": "7", "name": "mira_k", "nickname": "Mira", "isBot": False}


def said(id, text, **fields):
    return {
        "id": str(id),
        "timestamp": f"2024-03-14T10:0{id}:00.123+01:00",
        "content": text,
        "author": MIRA,
        **fields,
    }


def channel(*messages, kind="GuildTextChat", name="tools"):
    return {
        "guild": {"id": "1", "name": "Villa"},
        "channel": {"id": "2", "type": kind, "name": name},
        "messages": messages,
    }


def test_exported_channel_keeps_speakers_times_and_replies():
    detected, messages, skipped = detect_and_read(
        channel(
            said(1, "Joined the server.", type="GuildMemberJoin"),
            said(3, "<@!7> yes <:ok:123>", type="Reply", reference={"messageId": "2"}, mentions=[MIRA]),
            said(2, "Ladder?", type="Default"),
            said(4, "", attachments=[{"fileName": "a.png"}]),
            said(5, "", embeds=[{"title": "Build", "description": "passed"}]),
        )
    )
    assert (detected, skipped) == ("discord", {"system": 1, "media": 1})
    assert [(f"{one.at:%H:%M}", one.text) for one in messages] == [
        ("09:02", "Ladder?"),
        ("09:03", "@Mira yes :ok:"),
        ("09:05", "Build\npassed"),
    ]
    assert {(one.conversation, one.speaker, one.aliases) for one in messages} == {
        ("Villa #tools", "Mira", ("7", "mira_k"))
    }
    assert messages[1].metadata["reply_to"] == "2"


def test_no_channel_in_a_zip_is_the_teams_by_default():
    files = {
        "a.json": channel(said(1, "a")),
        "b.json": channel(said(2, "b"), kind="DirectTextChat", name="z"),
    }
    assert [(one.text, one.is_personal) for one in detect_and_read(zip_of(files))[1]] == [
        ("a", True),
        ("b", True),
    ]


def test_data_package_is_read_in_json_and_in_csv():
    rows = [{"ID": n, "Timestamp": f"2024-03-14 09:0{n}:00", "Contents": f"n{n}"} for n in (2, 1)]
    files = {
        "README.txt": "Welcome",
        "Account/user.json": {"id": "7", "username": "mira_k", "global_name": "Mira"},
        "Messages/index.json": {"1": "Direct Message with jon"},
        "Messages/c1/channel.json": {"id": "1"},
        "Messages/c1/messages.json": rows,
        "Messages/c2/messages.csv": "ID,Timestamp,Contents,Attachments\n3,2024-03-14 09:03:00.000000+00:00,n3,\n",
    }
    _, messages, _ = detect_and_read(zip_of(files))
    assert [(one.conversation, one.text, one.at.minute) for one in messages] == [
        ("Direct Message with jon", "n1", 1),
        ("Direct Message with jon", "n2", 2),
        ("Discord 2", "n3", 3),
    ]
    assert all(one.is_personal and one.speaker == "Mira" for one in messages)


def test_what_a_webhook_posts_in_a_persons_name_is_not_their_own_word():
    webhook = MIRA | {"id": "9", "isBot": True}
    _, messages, _ = detect_and_read(channel(said(1, "I'm vegan"), said(2, "I'm vegan", author=webhook)))
    assert ["forwarded_from" in one.metadata for one in messages] == [False, True]
