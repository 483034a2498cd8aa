import psycopg
import pytest

from tests.support import postgres

GROUNDS = {"reason": "Secret words", "legal_basis": "Art. 17"}


def test_log_records_each_act_without_names_or_text(store, ana, holder):
    officer = holder("compliance")
    store.users.put("ana", role="employee", clearances=["payroll"])
    store.projects.put("villa", members=["ana"])
    store.debug.inspect(ana.remember("Secret words").id)
    store.privacy.release(store.privacy.hold(user="ana", reason="Secret words").id)
    store.privacy.export(user="ana")
    id = store.privacy.request(user="ana", **GROUNDS).id
    for step in ("approve", "execute", "restore"):
        getattr(officer.privacy, step)(id)
    store.privacy.erase(user="ana", immediately=True)

    entries = store.audit.compliance_log().items[::-1]
    assert " ".join(entry.action for entry in entries) == (
        "key.create user.role clearance.add member.add debug.inspect hold.place hold.release export.read "
        "erasure.request erasure.approve erasure.execute erasure.restore "
        "erasure.request erasure.approve erasure.execute erasure.purge"
    )
    assert not [word for word in ("'ana'", "Secret", "villa", "payroll") if word in repr(entries)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tampering", "problem"),
    [
        (
            "UPDATE reticent.compliance_log SET action = 'x' WHERE number = 2 AND tenant = %s",
            "Row 2 was changed",
        ),
        ("DELETE FROM reticent.compliance_log WHERE number = 2 AND tenant = %s", "Row 2 is missing"),
        ("DELETE FROM reticent.compliance_log WHERE number = 3 AND tenant = %s", "Row 3 is missing"),
    ],
)
def test_verify_finds_a_changed_or_missing_row(cli, open_store, url, connect, tampering, problem):
    store = open_store()
    for name in "abc":
        store.users.put(name, role="admin")
    head = cli("audit", "verify").strip()
    assert head == f"3:{store.audit.compliance_log().items[0].hash}"
    owner = connect(url)
    with pytest.raises(psycopg.Error, match="append-only"):
        owner.execute(tampering, [store.tenant])
    owner.execute("SET session_replication_role = replica")
    owner.execute(tampering, [store.tenant])
    ran = cli.run("audit", "verify")
    assert (ran.status, problem in ran.err) == (1, True)


def test_head_that_was_kept_elsewhere_exposes_a_rewritten_log(store, clock):
    store.users.put("ana", role="admin")
    head = store.audit.verify().head
    for table in ("compliance_log", "compliance_heads"):
        wiping = f"SET session_replication_role = replica; DELETE FROM reticent.{table} WHERE tenant = '{store.tenant}'"
        postgres.query(clock.url, wiping)
    store.users.put("ben", role="admin")
    assert (store.audit.verify().ok, store.audit.verify(head).ok) == (True, False)


def test_report_has_what_is_pending_overdue_or_late_and_each_agent(store, clock):
    store.agents.put("eu", framework="GDPR", data_region="eu-west")
    store.agents.put("us", framework="CCPA")
    store.scope(user="ana", agent="eu").remember("I like tea")
    for user in ("ben", "cat", "dan"):
        store.users.put(user)
    late = store.privacy.erase(user="ana", framework="GDPR")
    overdue = store.privacy.request(user="ben", framework="GDPR", **GROUNDS)
    in_time = store.privacy.request(user="cat", framework="CCPA", **GROUNDS)
    began = late.requested_at.replace(year=2000)
    clock.advance(days=32)
    pending = store.privacy.request(user="dan", framework="GDPR", **GROUNDS)

    report = store.audit.report(since=began, framework="GDPR")
    assert [[one.id for one in part] for part in (report.pending, report.overdue, report.late_purges)] == [
        [overdue.id, pending.id],
        [overdue.id],
        [late.id],
    ]
    assert (report.operations["remember"], report.actions["erasure.request"]) == (1, 3)
    assert [(one.id, one.status, one.data_region) for one in report.agents] == [
        ("eu", "attention", "eu-west")
    ]
    other = store.audit.report(framework="CCPA")
    assert ([one.id for one in other.pending], other.overdue, other.agents[0].status) == (
        [in_time.id],
        [],
        "ok",
    )
