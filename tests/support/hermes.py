"""The real Hermes Agent. It is installed into the user's cache folder on first use, and Reticent is not beside it."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import filelock
import platformdirs
import pytest
import yaml

# Its makers published this from their repository's workflow, and stopped afterwards. It pins its own dependencies.
VERSION = "0.19.0"
FOLDER = platformdirs.user_cache_path("reticent-tests") / f"hermes-{VERSION}"
# Hermes's own pin for its Telegram adapter. Its extra "messaging" would bring the other platforms' libraries too.
_PACKAGES = [f"hermes-agent=={VERSION}", "python-telegram-bot==22.6"]
_INSIDE = Path(__file__).with_name("inside_hermes")


def install():
    if sys.version_info >= (3, 14):
        pytest.skip(f"Hermes {VERSION} needs a Python older than 3.14")
    FOLDER.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(FOLDER.with_name(f"{FOLDER.name}.lock")):
        if (FOLDER / "installed").exists() and (FOLDER / "installed").read_text() == str(_PACKAGES):
            return
        subprocess.run([sys.executable, "-m", "venv", "--clear", "--without-pip", FOLDER], check=True)
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--python", FOLDER / "bin/python"]
        wanted = ["--no-compile", "--only-binary", ":all:", *_PACKAGES]
        done = subprocess.run([*pip, "install", *wanted], capture_output=True, text=True, env=_without_path())
        if done.returncode:
            pytest.skip(f"Hermes cannot be installed: {done.stderr[-500:]}")
        (FOLDER / "installed").write_text(str(_PACKAGES))


def _without_path():
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def create_home(home, model_url, reticent_url):
    """Return the environment of a profile with its telemetry, update checks and downloads off."""
    config = {
        "model": {
            "provider": "custom",
            "default": "stand-in",
            "base_url": model_url,
            "context_length": 200_000,
        },
        "memory": {"reticent": {"url": reticent_url, "timeout": 120}},
        "agent": {"environment_probe": False},
        "auxiliary": {"title_generation": {"enabled": False}},
        "computer_use": {"cua_telemetry": False},
        "curator": {"enabled": False},
        "model_catalog": {"enabled": False},
        "security": {"tirith_enabled": False, "allow_lazy_installs": False},
        "platform_toolsets": {
            platform: ["memory", "session_search", "delegation"]
            for platform in (
                "cli",
                "telegram",
                "slack",
                "discord",
                "whatsapp",
                "whatsapp_cloud",
                "email",
                "cron",
            )
        },
    }
    home.mkdir()
    (home / "config.yaml").write_text(yaml.safe_dump(config))
    # Nothing else is passed on, so that Hermes finds no keys and no proxy.
    return {
        "PATH": os.pathsep.join([str(FOLDER / "bin"), os.defpath]),
        "PYTHONPATH": str(_INSIDE),
        "HOME": str(home.parent),
        "HERMES_HOME": str(home),
        "HERMES_DISABLE_LAZY_INSTALLS": "1",
        "DO_NOT_TRACK": "1",
        "GATEWAY_ALLOW_ALL_USERS": "true",
        "OPENAI_API_KEY": "unused",
    }


@contextmanager
def driving(env):
    """Yield a function that calls those of inside_hermes/driver.py, in one Hermes process."""
    home = Path(env["HERMES_HOME"])
    with (
        (log := home / "driver.log").open("w") as errors,
        subprocess.Popen(
            [FOLDER / "bin/python", _INSIDE / "driver.py"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            env=env,
            cwd=home.parent,
        ) as process,
    ):

        def call(function, **arguments):
            print(json.dumps([function, arguments]), file=process.stdin, flush=True)
            line = process.stdout.readline()
            assert line, log.read_text()[-3000:]
            result, error = json.loads(line)
            assert error is None, error
            return result

        try:
            yield call
        finally:
            process.kill()
