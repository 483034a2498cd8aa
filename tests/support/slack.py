"""A stand-in for Slack's Web API, Events API and Socket Mode, after Slack's documentation and its SDK's source."""

import hmac
import json
import queue
import threading
import time
from contextlib import contextmanager

import yaml
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.support import ROOT, platforms
from tests.support.interfaces import wait_for

TOKEN, APP_TOKEN, SECRET = "xoxb-zqxtoken", "xapp-zqxtoken", "8f742231b10e8888abcd99yyyzzz85a5"
TEAM, BOT, CHANNEL = "T0OURS", "U0BOT", "C0VILLA"
ANA, ELI, MAX, GUS, ZOE, APP = "U0ANA", "U0ELI", "U0MAX", "U0GUS", "U0ZOE", "U0APP"
MANIFEST = yaml.safe_load((ROOT / "src/reticent/bots/slack/manifest.yaml").read_text())
# The scopes that each method needs, for the kinds of conversation that the bot asks about.
_READ = {"channels:read", "groups:read", "mpim:read"}
_SCOPES = {
    "auth.test": set(),
    "chat.postMessage": {"chat:write"},
    "conversations.history": {"channels:history", "groups:history", "im:history", "mpim:history"},
    "conversations.info": _READ,
    "conversations.members": _READ,
    "conversations.replies": {"channels:history", "groups:history", "im:history", "mpim:history"},
    "users.conversations": _READ,
    "users.info": {"users:read"},
    "users.list": {"users:read"},
}
_MESSAGE_EVENTS = {"channel": "channels", "group": "groups", "im": "im", "mpim": "mpim"}


def account(id, **fields):
    return {"id": id, "team_id": TEAM, "profile": {"real_name": id[2:].title()}, **fields}


class Slack(platforms.Platform):
    """Ana, Eli and Max are full members, Gus is a guest, and Zoe is in another organisation."""

    def __init__(self):
        super().__init__()
        accounts = (
            *map(account, (ANA, ELI, "USLACKBOT")),
            account(MAX, is_admin=True),
            account(GUS, is_restricted=True),
            account(ZOE, team_id="T0THEIRS"),
            account(APP, is_bot=True),
            account(BOT, is_bot=True),
            account("U0GONE", deleted=True),
        )
        self.users = {each["id"]: each for each in accounts}
        self.channels, self.history, self.page_size = {}, [], 2
        self.hidden_until = 0
        self.sockets, self.acknowledged = queue.Queue(), queue.Queue()
        self.create(CHANNEL, ANA, ELI, is_private=True)

    @property
    def settings(self):
        return {
            "slack_url": self.url,
            "slack_token": TOKEN,
            "slack_app_token": APP_TOKEN,
            "slack_secret": SECRET,
        }

    @property
    def texts(self):
        return [message["text"] for message in self.sent]

    def create(self, id, *members, **fields):
        self.channels[id] = {"id": id, "is_private": False, "members": {BOT, *members}, **fields}

    def answer(self, path, headers, body):
        method = path.removeprefix("/")
        if headers["Authorization"] != f"Bearer {APP_TOKEN if method.startswith('apps.') else TOKEN}":
            return self.error("invalid_auth")
        if scripted := self._scripted(method):
            return scripted
        if method == "apps.connections.open":
            return 200, {"ok": True, "url": self.socket_url}
        if not _SCOPES[method] <= set(MANIFEST["oauth_config"]["scopes"]["bot"]):
            return self.error("missing_scope")
        is_known = body.get("channel") in self.channels or body.get("channel", "").startswith("D")
        if method.startswith("conversations.") and not is_known:
            return self.error("channel_not_found")
        if method == "conversations.replies" and not self._thread(body["ts"]):
            return self.error("thread_not_found")
        if method == "users.info" and body["user"] not in self.users:
            return self.error("user_not_found")
        return 200, {"ok": True, **self._result(method, body)}

    def error(self, code):
        """Slack reports every error but a rate limit with status 200."""
        return 200, {"ok": False, "error": code}

    def _result(self, method, body):
        match method:
            case "auth.test":
                return {"user_id": BOT, "team_id": TEAM}
            case "users.info":
                return {"user": self.users[body["user"]]}
            case "users.list":
                return self._page("members", [u for u in self.users.values() if u["team_id"] == TEAM], body)
            case "users.conversations":
                found = [
                    self._info(id)
                    for id, channel in self.channels.items()
                    if body.get("user", BOT) in channel["members"]
                    and self._type(id) in body["types"].split(",")
                ]
                return self._page("channels", found, body)
            case "conversations.info":
                return {"channel": self._info(body["channel"])}
            case "conversations.members":
                return self._page("members", sorted(self.channels[body["channel"]]["members"]), body)
            case "conversations.history":
                return self._page("messages", self._timeline(body), body)
            case "conversations.replies":
                return self._page("messages", self._thread(body["ts"]), body)
        self.sent.append(body := {**body, "ts": self._ts()})
        posted = {name: body[name] for name in ("channel", "ts", "text", "thread_ts") if name in body}
        self.history.append({**posted, "user": BOT, "bot_id": "B0BOT"})
        return {"ts": body["ts"]}

    def _thread(self, ts):
        """Slack takes the `ts` of a reply too, and then gives that reply."""
        return [each for each in self._shown() if ts in (each["ts"], each.get("thread_ts"))]

    def _shown(self):
        """The free plan hides old messages."""
        return [each for each in self.history if float(each["ts"]) > self.hidden_until]

    def _timeline(self, body):
        """A channel's messages, the newest first, without the replies in its threads."""
        shown = sorted(self._shown(), key=lambda each: float(each["ts"]))
        latest = {each["thread_ts"]: {"latest_reply": each["ts"]} for each in shown if each.get("thread_ts")}
        return [
            each | latest.get(each["ts"], {})
            for each in reversed(shown)
            if each["channel"] == body["channel"]
            and each.get("thread_ts") in (None, each["ts"])
            and float(body.get("oldest", 0)) <= float(each["ts"]) <= float(body.get("latest", "inf"))
        ]

    def _page(self, field, items, body):
        """A page may be shorter than the limit that was asked for."""
        start = int(body.get("cursor", 0))
        end = start + self.page_size
        cursor = str(end) if end < len(items) else ""
        return {field: items[start:end], "response_metadata": {"next_cursor": cursor}}

    def _info(self, id):
        return {name: value for name, value in self.channels[id].items() if name != "members"}

    def _type(self, id):
        channel = self.channels[id]
        return (
            "mpim"
            if channel.get("is_mpim")
            else "private_channel"
            if channel["is_private"]
            else "public_channel"
        )

    def _ts(self):
        number = next(self._numbers)
        return f"{self._start + number}.{number:06}"

    def event(self, type, **fields):
        return {"type": type, "event_ts": self._ts(), **fields}

    def message(self, user, text, channel=CHANNEL, **fields):
        kinds = {"public_channel": "channel", "private_channel": "group", "mpim": "mpim"}
        kind = "im" if channel.startswith("D") else kinds[self._type(channel)]
        event = self.event("message", channel=channel, channel_type=kind, user=user, text=text, **fields)
        self.history.append(event := {**event, "ts": event["event_ts"]})
        return event

    def change(self, original, subtype="message_changed", **changed):
        """An edit, or with `message_deleted` a deletion. Either has a `ts` of its own, and no user."""
        place = {name: original[name] for name in ("channel", "channel_type")}
        before = {name: value for name, value in original.items() if name not in (*place, "event_ts")}
        kept = [each for each in self.history if changed or each["ts"] != original["ts"]]
        what = {"message": before | changed} if changed else {"deleted_ts": original["ts"]}
        event = self.event("message", subtype=subtype, hidden=True, previous_message=before, **place, **what)
        edit = changed | ({"edited": {"ts": event["event_ts"]}} if "text" in changed else {})
        self.history = [each | edit if each["ts"] == original["ts"] else each for each in kept]
        return {**event, "ts": event["event_ts"]}

    def exchange(self, event):
        """The bot works after it has acknowledged, so this waits for its inbox to empty."""
        before = len(self.texts)
        super().exchange(event)
        wait_for(lambda: not self.waiting())
        return "".join(self.texts[before:])

    def ask(self, user, text, channel=CHANNEL, **fields):
        return self.say(user, f"<@{BOT}> {text}", channel, **fields)

    def whisper(self, user, text):
        return self.say(user, text, f"D{user[1:]}")

    def envelope(self, event):
        name = (
            f"message.{_MESSAGE_EVENTS[event['channel_type']]}"
            if event["type"] == "message"
            else event["type"]
        )
        assert name in MANIFEST["settings"]["event_subscriptions"]["bot_events"]
        return {
            "type": "event_callback",
            "team_id": TEAM,
            "event_id": f"Ev{event['event_ts']}",
            "event": event,
        }

    def post(self, event, secret=SECRET, age=0, retry=None):
        body = event if isinstance(event, bytes) else json.dumps(self.envelope(event)).encode()
        timestamp = str(int(time.time()) - age)
        signature = hmac.digest(secret.encode(), f"v0:{timestamp}:".encode() + body, "sha256").hex()
        headers = {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": f"v0={signature}"}
        headers |= {
            "Content-Type": "application/json",
            **({"X-Slack-Retry-Num": str(retry)} if retry else {}),
        }
        return self.server.post("/webhooks/slack", content=body, headers=headers)

    def push(self, socket, event, retry=0):
        """Send an event by Socket Mode, and return the id that acknowledges it."""
        id = f"envelope-{next(self._numbers)}"
        fields = {"type": "events_api", "envelope_id": id, "retry_attempt": retry}
        socket.send(
            json.dumps({**fields, "accepts_response_payload": False, "payload": self.envelope(event)})
        )
        return id

    def connected(self, socket):
        socket.send(json.dumps({"type": "hello"}))
        self.sockets.put(socket)
        try:
            for text in socket:
                self.acknowledged.put(json.loads(text)["envelope_id"])
        except ConnectionClosed:
            pass


@contextmanager
def serving():
    with (
        platforms.serving(Slack()) as slack,
        serve(slack.connected, "127.0.0.1", 0, close_timeout=1) as server,
    ):
        slack.socket_url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}/link?ticket=1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield slack
