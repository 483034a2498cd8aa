"""The released versions: their commits, and their SQL as `reticent db sql` printed it."""

import gzip
import hashlib
import os
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import ROOT

STORED = Path(__file__).with_name("stored")


@dataclass(frozen=True)
class Release:
    version: str
    commit: str
    schema_version: int
    sql_sha256: str

    def sql(self):
        text = gzip.decompress((STORED / f"{self.version}.sql.gz").read_bytes())
        assert hashlib.sha256(text).hexdigest() == self.sql_sha256, "A release's SQL is never edited."
        return text.decode()

    def install(self, folder):
        """Install the release's commit in a venv, which borrows the dependencies that this one has."""
        archive = subprocess.run(["git", "-C", ROOT, "archive", self.commit], capture_output=True)
        if archive.returncode:
            pytest.skip(f"This copy of the project has no git history with the commit of {self.version}")
        (source := folder / "source").mkdir()
        subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
        (packages,) = folder.glob("venv/lib/*/site-packages")
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        installed = Installed(folder / "venv/bin/python", source)
        installed.run("-m", "pip", "install", "--quiet", "--disable-pip-version-check", source)
        return installed


@dataclass(frozen=True)
class Installed:
    python: Path
    source: Path

    def run(self, *arguments, check=True, **settings):
        """The release's own test helpers can be imported."""
        env = {**os.environ, "PYTHONPATH": str(self.source)}
        env |= {f"RETICENT_{name.upper()}": str(value) for name, value in settings.items()}
        done = subprocess.run([self.python, *arguments], env=env, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done


RELEASES = [
    Release(
        "0.1.0",
        "2c3e942f253ca737d5183eb5b8f18ca21574f3e3",
        44,
        "3a068247a46f2f960f505c1ea3a1c625d769ed50f09f410f284441fa1ef397f1",
    ),
]
