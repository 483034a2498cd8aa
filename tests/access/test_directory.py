from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from reticent import Chat, Forbidden, InvalidInput, NotFound, User
from tests.support import interfaces, postgres


def test_put_changes_only_the_fields_given(store):
    store.users.put("ana", role="employee", clearances=["payroll"], goal="Sell the villa")

    assert store.users.put("ana", clearances=["legal"]) == User(
        "ana", "employee", ["legal"], "Sell the villa", [], None
    )
    assert (
        store.users.put("ana", goal=None)
        == store.users.put("ana")
        == User("ana", "employee", ["legal"], None, [], None)
    )


def test_chat_keeps_its_people_until_a_list_replaces_them(villa):
    assert villa.chats.put("owners", purpose="News") == Chat("owners", "villa", "News", False, ["ana", "ben"])
    assert villa.chats.put("owners", participants=["eli"], project=None) == Chat(
        "owners", None, "News", False, ["eli"]
    )


def test_users_and_agents_come_into_being_on_first_use(store):
    store.scope(user="new", agent="clerk").remember("hello")

    assert list(store.users) == [User("new", "client", [], None, [], None)]
    assert [agent.id for agent in store.agents.list()] == ["clerk"]


def test_refused_put_stores_nothing(store):
    with pytest.raises(NotFound, match="project 'nowhere'"):
        store.chats.put("room", participants=["ana"], project="nowhere")
    with pytest.raises(InvalidInput, match="role must be 'client', 'employee' or 'admin'"):
        store.users.put("ana", role="boss")
    with pytest.raises(InvalidInput, match="members must be a valid list"):
        store.projects.put("villa", members="ana")
    with pytest.raises(NotFound):
        store.projects.add("villa", "ana")

    assert store.chats.list() == store.users.list() == store.projects.list() == []


def test_tenants_share_nothing(villa, open_store, tenant):
    other = open_store(tenant=tenant.upper())
    assert other.users.list() == other.tags.list() == []
    with pytest.raises(NotFound):
        other.chats.get("owners")


def test_concurrent_adds_lose_no_one(store):
    store.chats.put("room")
    people = [f"user{number:02}" for number in range(24)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda user: store.chats.add("room", user), people))
    assert store.chats.get("room").participants == people


def test_concurrent_changes_of_clearances_lose_none(store):
    old, new = ([f"{age}{number}" for number in range(8)] for age in ("old", "new"))
    store.users.put("ana", clearances=old, aliases=["telegram:7"])
    with ThreadPoolExecutor(8) as threads:
        for going, coming in zip(old, new, strict=True):
            threads.submit(store.users.remove_clearance, "ana", going)
            threads.submit(store.users.add_clearance, "telegram:7", coming)
    assert sorted(store.users.add_clearance("ana", new[0]).clearances) == new
    assert len(store.audit.compliance_log(action="clearance.remove").items) == 8


def test_clearance_is_changed_only_by_an_admin_and_for_a_known_user(villa):
    own = villa.authenticate(villa.keys.create("hers", user="eli").secret)
    with pytest.raises(Forbidden, match="admin"):
        own.users.add_clearance("eli", "payroll")
    with pytest.raises(NotFound, match="no user 'anna'"):
        villa.users.remove_clearance("anna", "payroll")
    with pytest.raises(InvalidInput, match="tag must not be empty"):
        villa.users.add_clearance("eli", "")


def test_put_that_undoes_a_concurrent_change_is_in_the_compliance_log(store, url):
    store.users.put("ana")
    with ThreadPoolExecutor(1) as threads, psycopg.connect(url) as other:
        other.execute("UPDATE reticent.users SET role = 'admin' WHERE tenant = %s", [store.tenant])
        threads.submit(store.users.put, "ana", role="client")
        waiting = "SELECT pid FROM pg_stat_activity WHERE %s = ANY (pg_blocking_pids(pid))"
        interfaces.wait_for(lambda: postgres.query(url, waiting, [other.info.backend_pid]))
    assert len(store.audit.compliance_log(action="user.role").items) == 1


def test_concurrent_lists_replace_each_other_whole(store):
    lists = [[f"{side}{number}" for number in range(5)] for side in "abcdefgh"]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda members: store.projects.put("villa", members=members), lists))
    assert store.projects.get("villa").members in lists


@pytest.mark.slow
def test_tag_restricted_during_writes_covers_each_of_them(villa):
    service = villa.scope()
    with ThreadPoolExecutor(4) as threads:
        for number in range(40):
            threads.submit(service.remember, f"case {number}", tags=["legal"])
            if number == 20:
                threads.submit(villa.tags.restrict, "legal")

    assert list(villa.scope(user="eli").memories()) == []
    villa.users.put("eli", clearances=["legal"])
    assert len(list(villa.scope(user="eli").memories())) == 40
