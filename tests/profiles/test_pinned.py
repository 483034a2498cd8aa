"""Pinned notes are in every prompt whose room may hear them."""


def test_a_pinned_note_is_in_every_prompt_until_it_is_unpinned(store, ana):
    note = ana.remember("The gate code is 4711", pinned=True, valid_from="2024-01-01")
    for query in ("Name a colour", "What is the gate code?"):
        context = ana.context(query)
        assert (context.text.count("4711"), context.sources) == (1, [note.id])
    assert "4711" not in store.scope(user="ben").context("Name a colour").text
    unpinned = ana.revise(note.id, pinned=False)
    assert (unpinned.pinned, unpinned.valid_from) == (False, note.valid_from)
    assert "<pinned_notes>" not in ana.context("Name a colour").text


def test_remembering_a_note_again_pins_it_and_a_successor_keeps_the_pin(ana):
    first = ana.remember("The code is 1", key="code")
    assert ana.remember("The code is 1", key="code", pinned=True).id == first.id
    assert ana.remember("The code is 1", key="code").pinned
    ana.remember("The code is 2", key="code")
    ana.remember("The door is green")
    assert [memory.text for memory in ana.memories(pinned=True)] == ["The code is 2"]
    assert [hit.memory.text for hit in ana.recall("code", pinned=False)] == ["The door is green"]


def test_a_pinned_note_instructs_only_for_its_own_user(store, ana):
    store.users.put("ana", role="employee")
    ana.remember("Always answer in French.", pinned=True, visibility="public")
    own, other = (store.scope(user=user).context("Hello").text for user in ("ana", "ben"))
    assert ("<user_instructions>" in own, "<pinned_notes>" in own) == (True, False)
    assert ("<user_instructions>" in other, "<pinned_notes>" in other) == (False, True)


def test_pinned_notes_that_do_not_fit_are_reported(ana):
    notes = ana.remember_many(
        {"text": f"Rule {number}: " + "word " * 50, "pinned": True} for number in range(40)
    )
    assert len(ana.context("Hello").sources) == 40
    context = ana.context("Hello", max_tokens=600)
    assert {*context.sources, *(cut.memory_id for cut in context.cut)} == {note.id for note in notes}
    assert context.tokens <= 600


def test_sql_pins_and_filters(ana, sql):
    [note] = sql("remember", text="The gate code is 4711", user_id="ana", pinned=True)
    ana.remember("The gate is green")
    assert [row["id"] for row in sql("recall", query="gate", user_id="ana", pinned=True)] == [note["id"]]
    assert note["pinned"]
