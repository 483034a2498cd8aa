import json
import stat

import pytest

OWN_SETTINGS = {
    "model": "opus",
    "permissions": {"allow": ["Bash(echo é)"]},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "say done"}]}],
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "reticent list"}]}],
    },
}


@pytest.mark.parametrize("own", [OWN_SETTINGS, {"model": "opus"}])
def test_uninstall_leaves_the_file_as_it_was_before_two_installs(own, install, cli, settings, home, tmp_path):
    original = (json.dumps(own, indent="\t", ensure_ascii=False) + "\n").replace("\n", "\r\n").encode()
    (dotfile := tmp_path / "dotfile.json").write_bytes(original)
    dotfile.chmod(0o640)
    settings.parent.mkdir()
    settings.symlink_to(dotfile)
    others = set(home.glob("hooks/*"))

    install()
    install()

    assert dotfile.read_text().count("hooks run claude-code") == 3
    assert json.loads(dotfile.read_text()).get("permissions") == own.get("permissions")
    (config,) = set(home.glob("hooks/*")) - others
    assert stat.S_IMODE(config.stat().st_mode) == 0o600

    cli("hooks", "uninstall", "claude-code")

    assert (settings.is_symlink(), dotfile.read_bytes()) == (True, original)
    assert stat.S_IMODE(dotfile.stat().st_mode) == 0o640
    assert not config.exists()


def test_hook_that_the_user_put_beside_ours_stays(claude, cli, settings):
    edited = json.loads(settings.read_text())
    edited["hooks"]["Stop"][0]["hooks"].append(own := {"type": "command", "command": "say done"})
    settings.write_text(json.dumps(edited))

    cli("hooks", "uninstall", "claude-code")

    assert json.loads(settings.read_text()) == {"hooks": {"Stop": [{"hooks": [own]}]}}


@pytest.mark.parametrize("text", ['{"model": "opus",}', "[]", '{"hooks": {"Stop": {}}}'])
def test_file_that_cannot_be_understood_is_not_changed(text, cli, settings):
    settings.parent.mkdir()
    settings.write_text(text)

    ran = cli.run("hooks", "install", "claude-code")

    assert (ran.status, settings.read_text()) == (1, text)
    assert "was not changed" in ran.err


def test_wrong_key_installs_nothing(cli, settings):
    assert cli.run("hooks", "install", "claude-code", "--key", "rtk_wrong").status == 1
    assert "has no hooks" in cli.run("hooks", "uninstall", "claude-code").err
    assert not settings.exists()
