"""Forgets a topic or a literal value. The SQL functions choose what goes; this adds the topic's vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

from reticent.core.call import Call
from reticent.embeddings.language import is_foreign
from reticent.embeddings.service import Embeddings
from reticent.errors import Unavailable
from reticent.forgetting.models import ForgetAboutReport
from reticent.memories.models import Memory
from reticent.settings import DEFAULT_EMBEDDER


@dataclass(frozen=True)
class Forgetter:
    embeddings: Embeddings

    def forget(
        self,
        call: Call,
        text: str,
        *,
        values: Sequence[str] = (),
        kept: Sequence[str] = (),
        ids: Sequence[str] = (),
        request_id: str | None = None,
        own_only: bool = False,
        confined: bool = False,
        once: bool = False,
        dry_run: bool = False,
        is_english: bool = True,
    ) -> ForgetAboutReport:
        """With `values`, `text` only says what they mean. The values in `kept` stay.

        `ids` are the memories that "that" points to, and `request_id` is the message that asked. With `own_only`, a
        topic takes only the user's own memories. With `confined`, other projects and chats are not reached. With
        `once`, later messages keep the values. `is_english` is for a caller who has seen more of the message.
        """
        request = {
            "text": text,
            "values": list(values),
            "kept": list(kept),
            "ids": list(ids),
            "request_id": request_id,
            "own_only": own_only,
            "confined": confined,
            "once": once,
            "dry_run": dry_run,
        }
        degraded = False
        if not (values or ids) and (parts := call.database.value("topic_parts", text=text)):
            model = self.embeddings.current_model(call.database, call.tenant)
            # To the English model, all texts in another language look alike.
            degraded = model.name == DEFAULT_EMBEDDER and (not is_english or is_foreign(text))
            try:
                if not degraded:
                    request |= {"vectors": model.queries(parts).tolist(), "model": model.name}
                    self.embeddings.embed_pending(call.tenant)
            except Unavailable:
                degraded = True
        rows = call.rows("forget_about", request=request)
        memories = [Memory(*columns) for _, *columns in rows if columns[0] is not None]
        outcome = rows[0][0]
        if outcome["rewritten"] and not dry_run:
            self.embeddings.embed_pending(call.tenant)
        return ForgetAboutReport(
            memories=memories, dry_run=dry_run, degraded=degraded and not outcome["rewritten"], **outcome
        )
