"""Node.js, actionlint and npm packages. They are installed into the user's cache folder on first use."""

import hashlib
import json
import os
import shutil
import subprocess

import filelock
import platformdirs

from tests.support import conda

_CACHE = platformdirs.user_cache_path("reticent-tests")
_PROGRAMS = ("nodejs 24.*", "actionlint 1.7.*", "shellcheck")


def _cached(name, contents, install):
    folder = _CACHE / f"{name}-{hashlib.sha256(json.dumps(contents).encode()).hexdigest()[:8]}"
    _CACHE.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(f"{folder}.lock"):
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            (folder / "installed").touch()
    return folder


def environment():
    programs = _cached("programs", _PROGRAMS, lambda folder: conda.install(folder, *_PROGRAMS))
    return {
        **os.environ,
        "PATH": f"{programs / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "npm_config_update_notifier": "false",
        "npm_config_audit": "false",
        "npm_config_fund": "false",
        "DENO_NO_UPDATE_CHECK": "1",
        "DO_NOT_TRACK": "1",
    }


def run(*command, cwd, **env):
    """Return what the command prints, or fail with all of its output."""
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment() | env, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def modules(name, dependencies, **manifest):
    """Return a `node_modules` folder with these packages."""
    manifest["dependencies"] = dependencies

    def install(folder):
        (folder / "package.json").write_text(json.dumps(manifest))
        run("npm", "install", "--ignore-scripts", cwd=folder)

    return _cached(name, manifest, install) / "node_modules"


def copy_package(source, target):
    """Copy a package's sources, so that building it leaves the checkout alone."""
    return shutil.copytree(source, target, ignore=shutil.ignore_patterns("node_modules", "dist", "*.tgz"))
