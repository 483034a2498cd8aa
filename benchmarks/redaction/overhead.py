"""What redaction adds to calls, in a tenant of 100,000 users. The variants take turns."""

import logging
import random
import statistics
import time
import uuid
from collections import defaultdict
from contextlib import ExitStack
from typing import Any

from benchmarks.bench import say, scratch_server, settle, sql
from reticent import Reticent
from reticent.redaction import KINDS
from reticent.store import application_of

_VARIANTS = {
    "without": [],
    "default": [],
    "logging_each_call": [],
    "stored_but_names": [kind for kind in KINDS if kind != "name"],
    "stored_all": "all",
}


def run() -> dict[str, Any]:
    say("Timing calls")
    times = defaultdict(list)
    with scratch_server() as server, ExitStack() as stack:
        url = server.database("redaction")
        Reticent(url).close()
        sql(
            url,
            "INSERT INTO reticent.users SELECT tenant, 'person' || n "
            f"FROM unnest(ARRAY{list(_VARIANTS)}) tenant, generate_series(1, 100000) n",
        )
        settle(url)
        stores = {}
        for name, kinds in _VARIANTS.items():
            began = time.perf_counter()
            stores[name] = stack.enter_context(Reticent(url, tenant=name, redact_stored=kinds))
            times["open", "default"].append(time.perf_counter() - began)
        # No setting turns the logs' names off, so the baseline has their upkeep taken out.
        names = application_of(stores["without"]).names
        names.hide_in_logs = names.keep_fresh = lambda *_: None
        for turn in range(300):
            for name in random.Random(turn).sample(list(stores), len(stores)):
                logging.getLogger("reticent").setLevel("INFO" if name == "logging_each_call" else "WARNING")
                for call in ("remember", "recall"):
                    began = time.perf_counter()
                    scope = stores[name].scope(user=name, request_id=str(uuid.uuid4()))
                    getattr(scope, call)(f"The roofers come on day {turn} with tiles")
                    times[call, name].append(time.perf_counter() - began)
    medians = {key: 1000 * statistics.median(spent) for key, spent in times.items()}
    return {"open_ms": medians["open", "default"]} | {
        call: {"without_ms": medians[call, "without"]}
        | {name: medians[call, name] / medians[call, "without"] for name in list(_VARIANTS)[1:]}
        for call in ("remember", "recall")
    }
