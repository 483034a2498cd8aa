"""Stand-ins for Telegram's Bot API and WhatsApp's Cloud API, with their payloads and limits."""

import hmac
import itertools
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from fastapi.testclient import TestClient

from reticent.http import webhooks
from tests.support import postgres

TOKEN, SECRET = "4242:zqxtoken-AAH", "a-long-enough-secret"
BOT = {"id": 4242, "is_bot": True, "first_name": "Reticent", "username": "reticent_bot"}
GROUP, NUMBER_ID, NUMBER, WHATSAPP_GROUP = -500, "106540", "15550783881", "Y2FwaV9ncm91cDox=="
SUPERGROUP, DIRECT = -1001234567890, -2071234567890
NAMES = {7001: "Ana", 7002: "Eli", 7003: "Max", 7004: "Ben", 7005: "Zoe"}
ANA, ELI, MAX, BEN, ZOE = NAMES


def everything(url, tenant):
    """All of a tenant's rows, as one text."""
    tables = "SELECT table_name FROM information_schema.columns WHERE table_schema = 'reticent'"
    each = (
        f"SELECT t::text FROM reticent.{name} t WHERE tenant = '{tenant}'"
        for (name,) in postgres.query(url, f"{tables} AND column_name = 'tenant'")
    )
    return str(postgres.query(url, " UNION ALL ".join(each)))


def _is_too_long(text):
    return not 0 < len(text.strip().encode("utf-16-le")) // 2 <= 4096


class Platform:
    """`script` has, by method, what to do for its next calls: None for the usual, else a status and a body."""

    def __init__(self):
        self.sent, self.script, self.members, self.calls = [], {}, set(), []
        self._numbers, self._start = itertools.count(1), int(time.time()) - 3600

    def _scripted(self, method):
        self.calls.append(method)
        return self.script[method].pop(0) if self.script.get(method) else None

    def set_clock(self, seconds):
        """What is made from here on is dated this long after now. At first that is an hour ago."""
        self._start = int(time.time()) + seconds

    def exchange(self, delivery):
        """Deliver it, and return what the bot said to it."""
        before = len(self.texts)
        response = self.post(delivery)
        assert response.status_code == 200, response.text
        return "".join(self.texts[before:])

    def say(self, *arguments, **fields):
        return self.exchange(self.message(*arguments, **fields))


class Telegram(Platform):
    def __init__(self):
        super().__init__()
        self.waiting, self.about, self.admins = [], {}, set()
        self.update_ids, self.bot_status = itertools.count(800_000_000), "administrator"

    @property
    def settings(self):
        return {"telegram_url": self.url, "telegram_token": TOKEN, "telegram_secret": SECRET}

    @property
    def texts(self):
        return [message["text"] for message in self.sent]

    def answer(self, path, headers, body):
        token, _, method = path.removeprefix("/bot").partition("/")
        if token != TOKEN:
            return self.error(401)
        if scripted := self._scripted(method):
            return scripted
        if method == "sendMessage":
            if _is_too_long(body["text"]):
                return self.error(400)
            # A channel's direct messages need a topic, and only an ephemeral message may answer one.
            if body["chat_id"] == DIRECT and "direct_messages_topic_id" not in body:
                return self.error(400)
            if "ephemeral_message_id" in body.get("reply_parameters", {}):
                assert body["ephemeral_message_parameters"] == {"receiver_user_id": body["receiver_user_id"]}
            self.sent.append(body)
        elif method == "getUpdates":
            self.waiting = [update for update in self.waiting if update["update_id"] >= body["offset"]]
        result = {
            "getMe": lambda: BOT,
            "getUpdates": lambda: self.waiting[:100],
            "sendMessage": lambda: {"message_id": next(self._numbers)},
            "getChat": lambda: {**self.chat(body["chat_id"]), **self.about},
            "getChatMemberCount": lambda: len(self.members) + 1,
            "getChatMember": lambda: {
                "user": self.user(body["user_id"]),
                "status": self._status_of(body["user_id"]),
            },
        }[method]()
        return 200, {"ok": True, "result": result}

    def _status_of(self, user):
        if user == BOT["id"]:
            return self.bot_status
        return "left" if user not in self.members else "administrator" if user in self.admins else "member"

    def error(self, status, **parameters):
        return status, {"ok": False, "error_code": status, "description": TOKEN, "parameters": parameters}

    def user(self, id):
        return BOT if id == BOT["id"] else {"id": id, "is_bot": False, "first_name": NAMES[id]}

    def chat(self, id):
        if id > 0:
            return {"id": id, "type": "private"}
        if id == DIRECT:
            return {"id": id, "type": "supergroup", "title": "News", "is_direct_messages": True}
        return {"id": id, "type": "supergroup" if id < -(10**12) else "group", "title": "Villa"}

    def message(self, sender, text=None, chat=GROUP, **fields):
        number = next(self._numbers)
        message = {"message_id": number, "date": self._start + number, "chat": self.chat(chat)}
        message |= {"from": self.user(sender), **({"text": text} if text else {}), **fields}
        return {"update_id": next(self.update_ids), "message": message}

    def edit(self, update, text):
        number = next(self._numbers)
        edited = {**update["message"], "text": text, "edit_date": self._start + number}
        return {"update_id": next(self.update_ids), "edited_message": edited}

    def status(self, user, status, was=None):
        number = next(self._numbers)
        change = {"chat": self.chat(GROUP), "from": self.user(user), "date": self._start + number}
        change["new_chat_member"] = {"user": self.user(user), "status": status}
        if was:
            change["old_chat_member"] = {"user": self.user(user), "status": was}
        return {
            "update_id": next(self.update_ids),
            "my_chat_member" if user == BOT["id"] else "chat_member": change,
        }

    def join(self, *users):
        self.members |= set(users)
        self.say(users[0], new_chat_members=[self.user(user) for user in users])

    def whisper(self, sender, text, **fields):
        return self.say(sender, text, chat=sender, **fields)

    def direct(self, sender, text, subscriber=None):
        """Write to a channel, in the topic of this subscriber."""
        topic = {"topic_id": subscriber or sender, "user": self.user(subscriber or sender)}
        return self.say(sender, text, DIRECT, direct_messages_topic=topic)

    def ephemeral(self, sender, text):
        """Telegram may give each the same `ephemeral_message_id`, once the one before has expired."""
        return self.message(sender, text, message_id=0, ephemeral_message_id=1, receiver_user=BOT)

    def post(self, update, secret=SECRET):
        headers = {"X-Telegram-Bot-Api-Secret-Token": secret}
        return self.server.post("/webhooks/telegram", content=json.dumps(update), headers=headers)


class WhatsApp(Platform):
    def __init__(self):
        super().__init__()
        self.shows_members, self.user_ids = True, {}

    @property
    def settings(self):
        secrets = {"whatsapp_token": TOKEN, "whatsapp_secret": SECRET, "whatsapp_verify_token": "hello"}
        return {"whatsapp_url": f"{self.url}/v23.0", "whatsapp_number_id": NUMBER_ID, **secrets}

    @property
    def texts(self):
        return [message["text"]["body"] for message in self.sent]

    def answer(self, path, headers, body):
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"error": {"code": 190}}
        is_sending = path == f"/v23.0/{NUMBER_ID}/messages"
        if scripted := self._scripted("send" if is_sending else "group"):
            return scripted
        if not is_sending:
            accounts = [{"wa_id": id, "user_id": self.user_ids.get(id)} for id in self.members]
            listed = {"participants": accounts} if self.shows_members else {}
            return 200, {"total_participant_count": len(self.members), **listed}
        if _is_too_long(body["text"]["body"]) or body["messaging_product"] != "whatsapp":
            return 400, {"error": {"code": 100}}
        self.sent.append(body)
        return 200, {"messages": [{"id": f"wamid.out{next(self._numbers)}"}]}

    def item(self, phone, text, group=None, **fields):
        number = next(self._numbers)
        item = {"id": f"wamid.{phone}.{number}", "timestamp": str(self._start + number), "type": "text"}
        item |= {"from": phone, "group_id": group, "text": text and {"body": text}, **fields}
        return {name: value for name, value in item.items() if value is not None}

    def delivery(self, *values, field="messages"):
        metadata = {"display_phone_number": NUMBER, "phone_number_id": NUMBER_ID}
        whole = [{"messaging_product": "whatsapp", "metadata": metadata, **value} for value in values]
        entries = [{"id": "1", "changes": [{"field": field, "value": value}]} for value in whole]
        return {"object": "whatsapp_business_account", "entry": entries}

    def message(self, phone, text, group=None, **fields):
        contacts = [
            {"profile": {"name": "Wanda"}, "wa_id": phone or "", "user_id": fields.get("from_user_id")}
        ]
        return self.delivery({"contacts": contacts, "messages": [self.item(phone, text, group, **fields)]})

    def system(self, phone, kind="user_changed_number", **fields):
        """A notice from the old number. It has no `contacts`."""
        system = {"type": kind, "body": "User Wanda changed", **fields}
        return self.delivery({"messages": [self.item(phone, None, type="system", system=system)]})

    def change(self, way, *phones):
        change = {"group_id": WHATSAPP_GROUP, "timestamp": self._start + next(self._numbers)}
        change["type"] = "group_participants_add" if way == "added" else "group_participants_remove"
        change[f"{way}_participants"] = [{"wa_id": phone} for phone in phones]
        return self.delivery({"groups": [change]}, field="group_participants_update")

    def post(self, delivery, secret=SECRET):
        body = delivery if isinstance(delivery, bytes) else json.dumps(delivery).encode()
        headers = {"X-Hub-Signature-256": "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()}
        return self.server.post("/webhooks/whatsapp", content=body, headers=headers)


@contextmanager
def serving(platform):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            is_form = "urlencoded" in self.headers.get("Content-Type", "")
            body = dict(parse_qsl(sent)) if is_form else json.loads(sent or "{}")
            status, answer, *headers = platform.answer(urlsplit(self.path).path, self.headers, body)
            if status != "hang up":
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(json.dumps(answer).encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        platform.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield platform
        finally:
            server.shutdown()


@contextmanager
def both():
    with serving(Telegram()) as telegram, serving(WhatsApp()) as whatsapp:
        yield telegram, whatsapp


def connect(store, *platforms):
    """Send their deliveries to a new server on this store."""
    # Only the webhooks, since the whole application is slow to build.
    server = TestClient(webhooks.create_app(store))
    for platform in platforms:
        platform.server = server
