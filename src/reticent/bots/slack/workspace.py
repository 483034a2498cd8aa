"""Who is in a Slack workspace, and who can read each of its conversations."""

import threading
from functools import cached_property

from cachetools import TTLCache, cachedmethod
from pydantic import BaseModel

from reticent.bots.events import Roster, Standing
from reticent.bots.platform_client import Model, parse
from reticent.bots.slack.api import SlackApi, UnknownUser
from reticent.errors import Unavailable

PREFIX = "slack:"

# Slack allows about 20 calls of users.list a minute. An event about a user clears the cache.
_CACHE_SECONDS = 60
_MAX_READERS = 1000
_MAX_LOOKUPS = 100
# With more members than this, one list of the workspace is cheaper than a call for each.
_FEW_MEMBERS = 20
_SLACKBOT = "USLACKBOT"


class _Identity(BaseModel):
    user_id: str
    team_id: str


class _Profile(BaseModel):
    display_name: str | None = None
    real_name: str | None = None


class _EnterpriseUser(BaseModel):
    teams: list[str] = []


class Account(BaseModel):
    id: str
    team_id: str | None = None
    enterprise_user: _EnterpriseUser = _EnterpriseUser()
    profile: _Profile = _Profile()
    deleted: bool = False
    is_bot: bool = False
    is_admin: bool = False
    # The two kinds of guest.
    is_restricted: bool = False
    is_ultra_restricted: bool = False
    is_stranger: bool = False

    @property
    def name(self) -> str:
        return self.profile.real_name or self.profile.display_name or ""

    @property
    def is_app(self) -> bool:
        # Slackbot's `is_bot` is false.
        return self.is_bot or self.id == _SLACKBOT


class _Conversation(BaseModel):
    id: str
    # Nothing is taken to be private unless Slack says so.
    is_private: bool | None = None
    is_mpim: bool = False
    is_shared: bool = False
    is_ext_shared: bool = False
    is_org_shared: bool = False
    is_pending_ext_shared: bool = False

    @property
    def is_public(self) -> bool:
        return self.is_private is False and not self.is_mpim

    @property
    def has_unknown_readers(self) -> bool:
        """Each workspace that shares a channel decides for itself whether it is public there."""
        is_shared = self.is_shared or self.is_ext_shared or self.is_org_shared or self.is_pending_ext_shared
        return (is_shared or self.is_private is None) and not self.is_mpim


class Workspace:
    def __init__(self, api: SlackApi, member_standing: Standing) -> None:
        self._api, self._member_standing = api, member_standing
        self._cache: TTLCache[object, object] = TTLCache(10 * _MAX_READERS, _CACHE_SECONDS)
        self._lock = threading.Lock()

    @cached_property
    def bot(self) -> _Identity:
        return _require(_Identity, self._api.call("auth.test"))

    def clear_cache(self) -> None:
        with self._lock:
            self._cache.clear()

    def fetch_account(self, id: str) -> Account:
        try:
            return _require(Account, self._api.call("users.info", user=id).get("user"))
        except UnknownUser:
            return Account(id=id, is_stranger=True)

    @cachedmethod(lambda self: self._cache, lock=lambda self: self._lock)
    def account(self, id: str) -> Account:
        return self.fetch_account(id)

    def is_full_member(self, account: Account) -> bool:
        """A full member can read every public channel without joining it."""
        is_ours = self.bot.team_id in (account.team_id, *account.enterprise_user.teams)
        is_guest = account.is_restricted or account.is_ultra_restricted or account.is_stranger
        return is_ours and not (is_guest or account.is_app or account.deleted)

    def standing_of(self, account: Account) -> Standing:
        if self.is_full_member(account):
            return self._member_standing
        return "client" if account.is_app or account.deleted else "guest"

    def roster(self, channel: str) -> Roster:
        info = _require(_Conversation, self._api.call("conversations.info", channel=channel).get("channel"))
        members = self._api.list_all("conversations.members", "members", channel=channel)
        if members is None:
            return Roster(0, None, is_open=True, shows_history=not info.is_mpim)
        ids = set(map(str, members)) - {self.bot.user_id, _SLACKBOT}
        directory = self._directory() if info.is_public or len(ids) > _FEW_MEMBERS else None
        accounts = dict(directory or {})
        if info.is_public:
            ids |= {id for id, account in accounts.items() if self.is_full_member(account)}
        if len(missing := ids - accounts.keys()) <= _MAX_LOOKUPS:
            accounts |= {id: self.account(id) for id in missing}
        readers = {
            PREFIX + id: accounts.get(id) for id in ids if not (id in accounts and accounts[id].deleted)
        }
        standings = {name: self.standing_of(account) for name, account in readers.items() if account}
        return Roster(
            len(readers),
            lambda names: any(name in readers for name in names),
            [[name] for name in readers],
            is_open=info.has_unknown_readers or (info.is_public and directory is None),
            # Whoever joins a channel sees all of it. Someone who is added to a group DM may not.
            shows_history=not info.is_mpim,
            standings=standings if len(readers) <= _MAX_READERS else {},
        )

    def readable_by(self, user: str) -> set[str]:
        """Return the ids of the bot's channels and group DMs that a user can read now."""
        if (account := self.fetch_account(user)).deleted:
            return set()
        joined = self._conversations(user=user, types="public_channel,private_channel,mpim")
        public = self._conversations(types="public_channel") if self.is_full_member(account) else []
        return {each.id for each in joined} | {each.id for each in public if each.is_public}

    def _conversations(self, **filters: str) -> list[_Conversation]:
        if (found := self._api.list_all("users.conversations", "channels", **filters)) is None:
            raise Unavailable("Slack lists too many channels to check.")
        return [_require(_Conversation, each) for each in found]

    @cachedmethod(lambda self: self._cache, lock=lambda self: self._lock)
    def _directory(self) -> dict[str, Account] | None:
        """Return the workspace's accounts by id, or None if it has too many."""
        if (listed := self._api.list_all("users.list", "members")) is None:
            return None
        accounts = [_require(Account, each) for each in listed]
        is_small = sum(map(self.is_full_member, accounts)) <= _MAX_READERS
        return {account.id: account for account in accounts} if is_small else None


def _require(model: type[Model], value: object) -> Model:
    if (parsed := parse(model, value)) is None:
        raise Unavailable("Slack gave an answer of an unknown shape. Check RETICENT_SLACK_URL.")
    return parsed
