import subprocess

import pytest

from reticent.hooks.repository import project_of


def git(folder, *arguments):
    identity = ["-c", "user.name=Tests", "-c", "user.email=tests@example.org"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize(
    "remote",
    [
        "git@example.org:acme/shop.git",
        "https://ana:token@example.org/Acme/shop/",
        "ssh://git@example.org:2222/acme/shop.git",
    ],
)
def test_clones_share_a_project_whose_name_has_no_credentials(remote, repository):
    assert project_of(repository("clone", remote)) == "acme/shop"


def test_subfolders_and_worktrees_share_a_project_and_namesakes_do_not(repository, tmp_path):
    folder = repository("api")
    (folder / "src").mkdir()
    git(folder, "commit", "--allow-empty", "-m", "First")
    git(folder, "worktree", "add", tmp_path / "fix")
    (plain := tmp_path / "plain/api").mkdir(parents=True)

    assert project_of(folder) == project_of(folder / "src") == project_of(tmp_path / "fix")
    names = {project_of(one) for one in (folder, repository("other/api"), plain)}
    assert [name[:4] for name in names] == ["api-"] * 3


def test_git_config_can_name_the_project(repository):
    git(
        folder := repository("clone", "git@example.org:acme/shop.git"),
        "config",
        "reticent.project",
        "Web shop",
    )
    assert project_of(folder) == "Web shop"
