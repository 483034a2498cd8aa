import pytest

from tests.dashboard.test_memories import upload


@pytest.mark.slow
@pytest.mark.parametrize(("holds", "told"), [("document", "Not stored"), ("export", "forgotten</bdi> (1)")])
def test_upload_leaves_out_what_was_forgotten_unless_the_box_is_ticked(ana, visit, holds, told):
    def send(**fields):
        return upload(visit("ana"), "a.csv", b"text\nThe code is 4411\n", holds=holds, step="store", **fields)

    send()
    ana.forget(next(iter(ana.memories())).id)
    assert told in send().text
    assert list(ana.memories()) == []
    send(bring_back="forgotten")
    assert len(list(ana.memories())) == 1
