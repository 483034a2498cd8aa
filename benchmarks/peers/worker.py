"""Runs one system. Each line in is a method and a list of calls; each line out, their times and results."""

import importlib
import json
import sys
import time


def main(adapter: str, url: str, *options: str) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    system = importlib.import_module(f"{adapter}_system").System(url, *options)
    for line in sys.stdin:
        method, calls = json.loads(line)
        results = []
        for arguments in calls:
            began = time.perf_counter()
            result = getattr(system, method)(*arguments)
            results.append((time.perf_counter() - began, result))
        print(json.dumps(results), file=answers, flush=True)
    system.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
