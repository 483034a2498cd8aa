"""Measures redaction, and prints the figures as JSON."""

import argparse
import json

from benchmarks.redaction import accuracy, growth, overhead

PARTS = {"accuracy": accuracy.run, "growth": growth.run, "overhead": overhead.run}

parser = argparse.ArgumentParser(prog="python -m benchmarks.redaction", description=__doc__)
parser.add_argument("--only", choices=PARTS, action="append", help="run just this part; repeatable")
print(
    json.dumps(
        {part: PARTS[part]() for part in parser.parse_args().only or PARTS}, indent=1, ensure_ascii=False
    )
)
