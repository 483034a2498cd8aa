"""Every interface forgets by description, previews it, and undoes it."""

import pytest

from tests.forgetting.test_topics import texts


def test_sql(ana, sql):
    ana.remember_many(["The gate code is 4711", "I take sertraline"])
    [preview] = sql("forget_about", text="my medication", user_id="ana", dry_run=True)
    assert (preview["id"], preview["texts"]) == (None, ["I take sertraline"])
    [report] = sql("forget_about", text="my gate code", user_id="ana")
    assert texts(ana.memories()) == ["The gate code is [forgotten]", "I take sertraline"]
    sql("restore", id=report["id"], user_id="ana")
    assert texts(ana.memories())[0] == "The gate code is 4711"


@pytest.mark.slow
def test_the_command_line(ana, cli):
    ana.remember("The gate code is 4711")
    assert "[forgotten]" in cli("forget-about", "4711", "--user", "ana", "--dry-run")
    cli("restore", cli.json("forget-about", "4711", "--user", "ana")["id"], "--user", "ana")
    assert texts(ana.memories()) == ["The gate code is 4711"]


def test_the_remote_client(store, ana, open_remote):
    ana.remember("I take sertraline")
    remote = open_remote(store).scope(user="ana")
    report = remote.forget_about("my medication")
    assert (texts(report.memories), list(ana.memories())) == (["I take sertraline"], [])
    remote.restore(report.id)
    assert texts(ana.memories()) == ["I take sertraline"]
