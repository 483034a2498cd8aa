import runpy
import sys

import pytest

from tests.support import ROOT, shared

OLD = "Superseded by [2. Rent DNS](0002-rent-dns.md)"


@pytest.fixture
def ask(cli, monkeypatch, capsys):
    def run(folder, *more):
        monkeypatch.setattr(sys, "argv", ["ask.py", str(folder), "What did we decide about DNS?", *more])
        runpy.run_path(str(ROOT / "examples/decisions/ask.py"), run_name="__main__")
        return [line.split()[-1][:4] for line in capsys.readouterr().out.splitlines()]

    return run


def write(folder, name, day, status, encoding="utf-8"):
    text = f"# {name}\r\n\r\nDate: {day}\r\n\r\n## Status\r\n\r\n{status}\r\n\r\n## Decision\r\n\r\nWe {name[5:]}.\r\n"
    (folder / f"{name}.md").write_bytes(text.encode(encoding))


def test_superseded_record_is_found_only_as_of_its_time(ask, tmp_path):
    write(tmp_path, "0001-host-dns", "2020-01-01", OLD, "utf-8-sig")
    write(tmp_path, "0002-rent-dns", "2021-01-01", "Accepted", "utf-16")
    write(tmp_path, "0003-buy-coffee", "2020-02-01", "Pending")
    assert ask(tmp_path) == ["0002", "0003"]
    assert ask(tmp_path, "--as-of", "2020-06-01") == ["0001", "0003"]
    write(tmp_path, "0001-host-dns", "2020-01-01", f"{OLD}, at last")
    write(tmp_path, "0002-rent-dns", "2021-01-01", "Approved")
    assert ask(tmp_path) == ["0002", "0003"]


@pytest.mark.parametrize(
    ("day", "status", "cause"),
    [
        ("01/02/2020", "Accepted", "its date"),
        ("2020-01-01", "Maybe", "Status"),
        ("2020-01-01", OLD, "not there"),
    ],
)
def test_unclear_record_is_refused_by_name(ask, tmp_path, day, status, cause):
    write(tmp_path, "0001-host-dns", day, status)
    with pytest.raises(SystemExit, match=rf"0001-host-dns\.md.*{cause}"):
        ask(tmp_path)


@pytest.mark.slow
def test_dns_question_on_real_records(ask):
    folder = shared("samples/decisions")
    now, then = ask(folder), ask(folder, "--as-of", "2017-12-01")
    assert ("0015" in now, "0004" in now) == (True, False)
    assert ("0004" in then, "0015" in then) == (True, False)
