"""Commands for API keys."""

from reticent.access import key_operations as key_ops
from reticent.access.key_models import NewKey
from reticent.cli.commands import Group

commands = Group("keys", "API keys for the HTTP server. Database logins are listed and revoked here too.")


def show_secret(key: NewKey) -> None:
    print(key.secret)


commands.add(
    "create",
    key_ops.create_key,
    "name",
    summary="Make a key, and print it. It cannot be shown again.",
    layout=show_secret,
)
commands.add("list", key_ops.list_keys, summary="List the keys and logins, without their secrets.")
commands.add("revoke", key_ops.revoke_key, "id", summary="Revoke a key or a login. Its next call is refused.")
commands.add(
    "revoke-tokens", key_ops.revoke_tokens, "id", summary="Revoke a user's tokens, an outside issuer's too."
)
