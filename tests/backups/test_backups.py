"""A backup, restored into an empty database, and the erasures that a newer log repeats there."""

import json
import shutil
import stat
import subprocess
import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from reticent import Conflict, InvalidInput, NotFound, Reticent, Unavailable
from reticent.backups import commands
from reticent.backups import tables as copying
from reticent.db import private
from reticent.db.pool import Pool
from reticent.db.schema import runner
from reticent.db.schema.migrations import latest_version
from tests.release import everything
from tests.support import interfaces, postgres, texts

AFRESH = ("migrations", "code_versions", "rate_windows", "sign_ins")
OLD_CALL = {"at": "2020-02-29", "operation": "get", "outcome": "ok", "credential": "database"} | {
    **dict.fromkeys(("duration_ms", "tokens", "uses"), 0),
    **{name: [] for name in ("memory_ids", "scores", "owners")},
}


def contents(url):
    """Every row, but for transaction ids and what a restore itself records."""
    left_out = "to_jsonb(t)->>'action' = 'backup.restore'"
    dropped = "'stamp' - CASE WHEN to_jsonb(t)->>'login' IS NULL THEN '' ELSE 'revoked_at' END"
    found = {
        table: postgres.query(
            url,
            f"SELECT to_jsonb(t) - {dropped} FROM reticent.{table} t WHERE ({left_out}) IS NOT TRUE ORDER BY 1",
        )
        for table in postgres.tables(url)
        if not table.startswith((*AFRESH, "compliance_heads"))
    }
    sequences = "SELECT sequencename, last_value FROM pg_sequences ORDER BY 1"
    return found | {"sequences": postgres.query(url, sequences)}


def recalled(url):
    with Reticent(url) as store:
        return [
            [
                (hit.memory.id, round(hit.score, 3))
                for hit in store.scope(**scope).recall(question, now="2030-01-01")
            ]
            for scope in everything.SCOPES.values()
            for question in everything.QUESTIONS
        ]


def is_sound(store):
    return (store.audit.verify().problems, store.debug.drift(full=True).findings) == ([], [])


def is_untouched(url):
    return postgres.value(url, "SELECT to_regnamespace('reticent')") is None


def rewritten(file, target, change):
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(target, "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        manifest = json.loads(members.pop("manifest.json"))
        change(manifest)
        for name, data in {**members, "manifest.json": json.dumps(manifest)}.items():
            new.writestr(name, data)
    return target


@pytest.fixture(scope="module")
def full(url, tmp_path_factory):
    file = tmp_path_factory.mktemp("backups") / "full.backup"
    with postgres.hosted_database(url) as source:
        key = everything.fill(source)
        postgres.query(
            source, """SELECT reticent._log('{"tenant": "default"}', %s)""", [json.dumps(OLD_CALL)]
        )
        commands.back_up(file, database_url=source)
        yield SimpleNamespace(url=source, file=file, key=key, rows=contents(source), hits=recalled(source))


@pytest.fixture(params=["an empty home", "a host that was migrated"])
def target(request, url):
    """The settings that name it, and a function that gives its URL."""
    if request.param == "an empty home":
        home = Path(tempfile.mkdtemp(prefix="reticent-restore-"))
        yield {"home": home}, lambda: private.ensure_running(home)
        private.stop(home)
        shutil.rmtree(home)
    else:
        with postgres.hosted_database(url) as hosted:
            Reticent(hosted).close()
            yield {"database_url": hosted}, lambda: hosted


@pytest.mark.slow
def test_restored_store_is_the_same_and_goes_on(full, target):
    settings, find_url = target
    done = commands.restore(full.file, **settings)
    url = find_url()
    assert contents(url) == full.rows
    assert recalled(url) == full.hits
    assert done.logins == [("default", "PostgREST"), ("default", "reports")]
    unguarded = """
        SELECT relname FROM pg_class c WHERE relnamespace = 'reticent'::regnamespace AND relkind IN ('r', 'p')
          AND (NOT relforcerowsecurity OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgenabled = 'D'))"""
    assert postgres.query(url, unguarded) == []
    with Reticent(**settings) as store:
        assert is_sound(store)
        assert [key.name for key in store.keys.list() if key.revoked_at is None] == ["phone"]
        ana = store.authenticate(full.key).scope()
        note = ana.remember("Written after the restore")
        expected = [(event.change, event.memory_id) for event in ana.changes("2000-01-01")]
        stream = ana.follow(since="2000-01-01")
        streamed = [(event.change, event.memory_id) for _, event in zip(expected, stream, strict=False)]
        assert (sorted(streamed), streamed[-1]) == (sorted(expected), ("created", note.id))


@pytest.mark.slow
def test_cursor_from_before_a_restore_is_refused(lives):
    ana = lives.store.scope(user="ana")
    ana.remember("Walnuts")
    cursor = next(ana.follow(since="2000-01-01")).cursor
    lives.back_up()
    with pytest.raises(Conflict, match="before a restore"):
        lives.restore().scope(user="ana").follow(cursor=cursor)


@pytest.mark.slow
def test_backup_of_an_older_schema_is_migrated_on(url, empty_database, tmp_path):
    with postgres.database(url) as old:
        runner.migrate(Pool(old, tmp_path, 1), 30)
        postgres.query(old, "INSERT INTO reticent.users (tenant, id) VALUES ('default', 'ana')")
        commands.back_up(tmp_path / "old", database_url=old)
    Reticent(empty_database).close()
    commands.restore(tmp_path / "old", database_url=empty_database)
    assert postgres.value(empty_database, "SELECT max(version) FROM reticent.migrations") == latest_version()
    assert postgres.query(empty_database, "SELECT kind, id FROM reticent.pseudonyms") == [("user", "ana")]


@pytest.mark.slow
def test_what_is_written_during_a_backup_is_in_none_of_its_tables(lives, monkeypatch):
    copy_out = copying._copy_out

    def interleaved(connection, table, zipped):
        lives.store.scope(user=f"before-{table.name}").remember("Too late")
        return copy_out(connection, table, zipped)

    lives.store.scope(user="ana").remember("In time")
    monkeypatch.setattr(copying, "_copy_out", interleaved)
    lives.back_up()
    restored = lives.restore(with_log=False)
    assert ([user.id for user in restored.users.list()], is_sound(restored)) == (["ana"], True)


@pytest.mark.slow
def test_file_is_private_whole_and_never_overwritten(full, empty_database, tmp_path, monkeypatch):
    assert stat.S_IMODE(full.file.stat().st_mode) == 0o600
    before = full.file.read_bytes()
    with pytest.raises(Conflict, match="never overwritten"):
        commands.back_up(full.file, database_url=full.url)
    with pytest.raises(InvalidInput, match="Cannot write"):
        commands.back_up(tmp_path / "no" / "folder", database_url=full.url)
    with pytest.raises(NotFound, match="nothing of Reticent's"):
        commands.back_up(tmp_path / "empty", database_url=empty_database)

    def no_room(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", no_room)
    with pytest.raises(Unavailable, match="no room"):
        commands.back_up(tmp_path / "half", database_url=full.url)
    assert (list(tmp_path.iterdir()), full.file.read_bytes()) == ([], before)


def test_role_that_would_miss_rows_cannot_back_up(store, tmp_path):
    with pytest.raises(Unavailable, match="would not see every row"):
        commands.back_up(tmp_path / "partial", database_url=store.keys.create_login("reports").secret)


@pytest.mark.slow
def test_database_that_holds_data_is_refused(full):
    before = contents(full.url)
    with pytest.raises(Conflict, match="holds data"):
        commands.restore(full.file, database_url=full.url)
    assert contents(full.url) == before


@pytest.mark.slow
def test_cut_off_or_damaged_file_is_refused(full, empty_database, tmp_path):
    whole = full.file.read_bytes()
    with zipfile.ZipFile(full.file) as zipped:
        at = zipped.getinfo("tables/vectors.tsv").header_offset + 500
    for data in (
        b"",
        b"words",
        whole[:1000],
        whole[:-1],
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :],
    ):
        (tmp_path / "bad").write_bytes(data)
        with pytest.raises(InvalidInput, match="cut off or damaged"):
            commands.restore(tmp_path / "bad", database_url=empty_database)
    assert is_untouched(empty_database)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest: manifest.update(schema_version=9999), "newer release"),
        (lambda manifest: manifest.update(version=2, tables=None), "newer release"),
        (lambda manifest: manifest["tables"].pop("holds"), "differ in: holds"),
        (lambda manifest: manifest["tables"]["vectors"].update(rows=1), "vectors has"),
    ],
)
def test_backup_that_does_not_fit_leaves_nothing(full, empty_database, tmp_path, change, cause):
    with pytest.raises((Conflict, InvalidInput), match=cause):
        commands.restore(rewritten(full.file, tmp_path / "odd", change), database_url=empty_database)
    assert is_untouched(empty_database)


class Lives:
    """A store, and those that are restored from it."""

    def __init__(self, stack, server, folder):
        self._stack, self._server = stack, server
        self.file, self.log = folder / "backup", folder / "log.jsonl"
        self.store = stack.enter_context(Reticent(self.new_database()))

    def new_database(self):
        return self._stack.enter_context(postgres.hosted_database(self._server))

    def back_up(self):
        commands.back_up(self.file, database_url=self.store.database_url)

    def export(self):
        self.log.unlink(missing_ok=True)
        commands.export_log(self.log, database_url=self.store.database_url)
        return self.log.read_text().splitlines()

    def restore(self, with_log=True):
        self.export()
        done = commands.restore(
            self.file, self.log if with_log else None, database_url=(url := self.new_database())
        )
        self.outcomes = {outcome: count for _, outcome, count in done.outcomes}
        self.store = self._stack.enter_context(Reticent(url))
        return self.store


@pytest.fixture
def lives(url, tmp_path):
    with ExitStack() as stack:
        yield Lives(stack, url, tmp_path)


def stored(store):
    return {text for (text,) in postgres.query(store.database_url, "SELECT text FROM reticent.memories")}


@pytest.mark.slow
def test_erasures_since_the_backup_are_repeated_for_every_kind_of_subject(lives):
    store = lives.store
    for project in ("zqproject", "villa"):
        store.projects.put(project, members=["ana"])
    store.chats.put("zqchat", participants=["ana"])
    # These two have made no call and have no memory.
    store.apply({"users": {"zqquiet": {"goal": "zqgoal"}}, "agents": {"zqidle": {}}})
    subjects = [{"user": "zquser"}, {"agent": "zqagent"}, {"project": "zqproject"}, {"chat": "zqchat"}]
    for subject in (*subjects, {"user": "zqmerged"}):
        store.scope(**{"user": "ana", **subject}).remember("zqsecret")
    moved = store.scope(user="ana", project="villa").remember("zqmoved")
    store.scope(user="ana").remember("Ana stays")
    with Reticent(store.database_url, tenant="other") as other:
        other.scope(user="zqother").remember("zqsecret")
        lives.back_up()
        other.privacy.erase(user="zqother", immediately=True)
    store.scope(user="zqlater").remember("zqsecret")
    store.users.merge("zqmerged", into="zquser")
    store.projects.move("villa", "zqproject", memories=[moved.id])
    for subject in (*subjects, {"user": "zqquiet"}, {"agent": "zqidle"}, {"user": "zqlater"}):
        erasure = store.privacy.erase(**subject, reason="zqreason", immediately=True)
    head = store.audit.verify().head

    for _ in ("from the first log", "from the log of the restored store"):
        restored = lives.restore()
        assert "zq" not in lives.log.read_text()
        kept = {
            name: rows for name, rows in contents(restored.database_url).items() if "access_log" not in name
        }
        assert [name for name, rows in kept.items() if "zq" in str(rows)] == []
        assert stored(restored) == {"Ana stays"}
        assert restored.privacy.receipt(erasure.id).complete
        assert restored.audit.verify(head).ok
        assert is_sound(restored)
        assert lives.outcomes["erasures purged again, of a subject that is not in the backup"] >= 1


@pytest.mark.slow
def test_narrowed_erasure_takes_again_just_what_it_took(lives):
    store, ana = lives.store, lives.store.scope(user="ana")
    task = ana.remember("A task", type="zqtask")
    ana.remember("From the task", derived_from=[task.id])
    rated = ana.remember("Doubted, then confirmed", confidence=0.49)
    ana.remember_many([{"text": "Doubted", "confidence": 0.2}, "Sure"])
    officer = store.authenticate(store.keys.create("officer", rights=["compliance"]).secret)
    asked = officer.privacy.request(user="ana", confidence_below=0.5, reason="Doubt", legal_basis="Art. 17")
    lives.back_up()
    ana.rate(rated.id, 5)
    store.privacy.erase(user="ana", types=["zqtask"], immediately=True)
    store.privacy.execute(store.privacy.approve(asked.id).id, immediately=True)
    expected = stored(store)

    restored = lives.restore()
    assert stored(restored) == expected == {"Sure", "Doubted, then confirmed"}
    assert "zq" not in lives.log.read_text()
    assert ([user.id for user in restored.users.list()], is_sound(restored)) == (["ana"], True)


@pytest.mark.slow
def test_restore_repeats_erased_revisions_and_mentions_and_keeps_later_writes(lives):
    store = lives.store
    for user in ("ana", "eli", "ben"):
        store.users.put(user, role="employee")
    eli = store.scope(user="eli")
    note = eli.remember("The roof is red", visibility="team")
    store.scope(user="ana").revise(note.id, "The roof is zqblue")
    mention = eli.remember("Ana is zqill")
    store.scope(user="ben").remember("Ben's zqsecret")
    waiting = store.privacy.erase(user="ben")
    store.scope(user="ben").remember("Back again")
    lives.back_up()
    store.privacy.execute(waiting.id, immediately=True)
    erasure = store.privacy.erase(user="ana", immediately=True)
    store.privacy.erase_mentions(erasure.id, [mention.id], immediately=True)

    restored = lives.restore()
    assert (stored(restored), is_sound(restored)) == ({"The roof is red", "Back again"}, True)


@pytest.mark.slow
def test_each_erasure_ends_as_the_log_leaves_it(lives):
    store, users = lives.store, ("undone", "undone later", "hidden", "purged later", "released", "held")
    for user in users:
        store.scope(user=user).remember(user)
    earlier = {user: store.privacy.erase(user=user).id for user in ("undone later", "purged later")}
    hold, key = store.privacy.hold(user="released", reason="Case 1"), store.keys.create("lost")
    lives.back_up()
    store.privacy.restore(store.privacy.erase(user="undone").id)
    store.privacy.restore(earlier["undone later"])
    store.privacy.execute(earlier["purged later"], immediately=True)
    hidden = store.privacy.erase(user="hidden")
    store.privacy.release(hold.id)
    store.privacy.erase(user="released", immediately=True)
    store.privacy.hold(user="held", reason="Case 2")
    store.privacy.request(user="undone", reason="Again", legal_basis="Art. 17")
    store.keys.revoke(key.id)
    store.keys.create("new")

    restored = lives.restore()
    assert [user for user in users if texts(restored.scope(user=user).memories())] == [
        "undone",
        "undone later",
        "held",
    ]
    assert stored(restored) == {"undone", "undone later", "hidden", "held"}
    assert [hold.subject for hold in restored.privacy.holds()] == ["held"]
    assert abs(restored.privacy.get(hidden.id).purge_at - hidden.purge_at).total_seconds() < 0.001
    assert lives.outcomes == {
        "NOT REPEATED: key.create": 1,
        "NOT REPEATED: open requests for erasure, made or approved since": 1,
        "erasures hidden again": 1,
        "erasures left undone, since they were restored or rejected": 2,
        "erasures purged again": 2,
        "keys revoked again": 1,
        "legal holds placed again": 1,
        "legal holds released again": 1,
    }
    assert is_sound(restored)
    restored.privacy.restore(hidden.id)
    assert texts(restored.scope(user="hidden").recall("hidden")) == ["hidden"]


@pytest.mark.slow
def test_log_that_does_not_continue_the_backup_is_refused(lives, full):
    lives.store.keys.create("first")
    older = lives.export()
    lives.store.keys.create("second")
    note = lives.store.scope(user="ana").remember("Walnuts")
    lives.back_up()
    lives.store.privacy.erase(user="ana", immediately=True)
    lines, target = lives.export(), lives.new_database()
    commands.export_log(foreign := lives.log.with_name("foreign"), database_url=full.url)
    other_id = note.id[:-1] + ("1" if note.id.endswith("0") else "0")
    for cause, bad in {
        "older than the backup": older,
        "another history": foreign.read_text().splitlines(),
        "was changed": [line.replace(note.id, other_id) for line in lines],
        "stands where": [line for line in lines if "erasure.execute" not in line],
        "cut off": lines[:-1],
        "added or removed": lines[:-2] + lines[-1:],
        "line 3 cannot be read": [*lines[:2], lines[2][:40]],
        "first line": [],
    }.items():
        lives.log.write_text("\n".join(bad))
        with pytest.raises((Conflict, InvalidInput), match=cause):
            commands.restore(lives.file, lives.log, database_url=target)
        assert is_untouched(target)


@pytest.mark.slow
def test_commands_back_up_through_a_pipe_and_say_what_was_repeated(lives, cli, monkeypatch):
    lives.store.scope(user="ana").remember("Walnuts")
    monkeypatch.setenv("RETICENT_DATABASE_URL", lives.store.database_url)
    piped = subprocess.run([*interfaces.RETICENT, "db", "backup", "-"], capture_output=True, check=True)
    lives.file.write_bytes(piped.stdout)
    lives.store.privacy.erase(user="ana", immediately=True)
    cli("audit", "export", lives.log)
    monkeypatch.setenv("RETICENT_DATABASE_URL", lives.new_database())
    assert "default: erasures purged again: 1" in cli("db", "restore", lives.file, "--log", lives.log)
    monkeypatch.setenv("RETICENT_DATABASE_URL", lives.new_database())
    assert "Whatever was erased after that is back" in cli.run("db", "restore", lives.file).err
