"""Long histories to search in: real conversations among filler, and whole stores of copies."""

import random
import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from benchmarks.bench import sql
from reticent import Scope
from reticent.evaluation.cases import Case

_SESSION_LENGTH = 24
_AT_ONCE = 5_000
_COPY_SIZE = 1_000


def load(scope: Scope, cases: list[Case], filler: list[Case], size: int) -> dict[str, tuple[int, str]]:
    """Fill the scope to this size. Return the case and the id of each memory that is not filler."""
    origins = {}
    for number, case in enumerate(cases):
        added = scope.add_messages(
            {"content": m.text, "speaker": m.speaker, "at": m.at, "session": f"{number}-{m.session}"}
            for m in case.messages
        )
        origins |= {memory.id: (number, m.id) for memory, m in zip(added, case.messages, strict=True)}
    made_up = list(_made_up(cases, filler, size - len(origins)))
    for start in range(0, len(made_up), _AT_ONCE):
        scope.add_messages(made_up[start : start + _AT_ONCE])
    return origins


def _made_up(cases: list[Case], filler: list[Case], count: int) -> Iterator[dict[str, Any]]:
    """Synthetic sessions: the filler's distinct sentences as messages, over the time that the cases span."""
    texts = (message.text for case in filler for message in case.messages)
    found = (sentence for text in texts for sentence in re.split(r"(?<=[.!?])\s+|\n+", text))
    sentences = list(dict.fromkeys(sentence for sentence in found if 30 < len(sentence) < 200))
    if len(sentences) < count:
        raise SystemExit(f"The filler has {len(sentences):,} sentences, and {count:,} are needed.")
    times = [message.at for case in cases for message in case.messages if message.at]
    chance, first, last = random.Random(0), min(times), max(times)
    for number, sentence in enumerate(sentences[:count]):
        session, turn = divmod(number, _SESSION_LENGTH)
        if turn == 0:
            began = first + chance.random() * (last - first)
        yield {
            "content": sentence,
            "speaker": ("Uma", "Viktor")[turn % 2],
            "session": f"filler-{session}",
            "at": began + timedelta(minutes=turn),
        }


def multiply(url: str, total: int) -> None:
    """Copy the store's rows to other users of the same tenant, a thousand each, until it has this many."""
    [(size, step)] = sql(url, "SELECT count(*), max(entry) FROM reticent.memories")
    for copy in range(1, -(-total // size)):
        shift, last = copy * step, min(size, total - copy * size)
        space = f"{shift} + entry / {_COPY_SIZE}"
        sql(
            url,
            f"""INSERT INTO reticent.spaces (id, tenant, digest, visibility, user_id, restricted_tags, requires)
                OVERRIDING SYSTEM VALUE
                SELECT id, 'default', int8send(id), 'private', 'copy' || id, '{{}}', '{{}}'
                FROM generate_series({shift}::bigint, {shift + step // _COPY_SIZE}) id""",
        )
        changed = {
            "entry": f"entry + {shift}",
            "space": space,
            "id": "gen_random_uuid()",
            "thread": f"thread # {shift}",
            "user_id": f"'copy' || ({space})",
        }
        for table in ("memories", "entries", "postings", "vectors"):
            columns = [name for (name,) in sql(url, _COLUMNS, f"reticent.{table}")]
            sql(
                url,
                f"""INSERT INTO reticent.{table} ({", ".join(columns)}) OVERRIDING SYSTEM VALUE
                    SELECT {", ".join(changed.get(name, name) for name in columns)}
                    FROM reticent.{table} WHERE entry <= {last}""",
            )
        sql(
            url,
            f"""INSERT INTO reticent.tallies SELECT space, count(*), sum(length) FROM reticent.entries
                WHERE entry > {shift} GROUP BY space""",
        )


_COLUMNS = """SELECT attname FROM pg_attribute
              WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''"""
