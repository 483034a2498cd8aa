"""A new login's URL. Nothing connects to these addresses."""

from types import SimpleNamespace

import pytest

from reticent.db.login_urls import LoginUrls


@pytest.mark.parametrize(
    ("user", "role", "login"),
    [("postgres.abcdef", "postgres", "new.abcdef"), ("jo.smith", "jo.smith", "new"), ("jo", "jo", "new")],
)
def test_poolers_project_is_kept_and_a_roles_own_dot_is_not_one(user, role, login):
    pool = SimpleNamespace(url=lambda: f"postgresql://{user}:secret@127.0.0.1:6543/postgres")
    assert LoginUrls(pool).build("new", "pw", "db", role) == f"postgresql://{login}:pw@127.0.0.1:6543/db"
