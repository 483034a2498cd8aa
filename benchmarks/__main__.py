"""Runs the benchmarks on a scratch PostgreSQL, and prints their figures as JSON."""

import argparse
import json
from pathlib import Path
from typing import Any

from benchmarks import audiences, chart, dashboard, files, footprint, load, reranking, scale, shell, versus
from benchmarks.bench import scratch_server
from benchmarks.peers import SYSTEMS
from benchmarks.peers.environments import RELEASE
from reticent import ReticentError
from reticent.evaluation.cases import read_cases

PARTS = (
    "versus",
    "loading",
    "scale",
    "audiences",
    "install",
    "reranking",
    "files",
    "dashboard",
    "shell",
    "load",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("cases", type=Path, help="LoCoMo, in the format of `reticent eval`")
    parser.add_argument(
        "filler", type=Path, nargs="?", help="LongMemEval, whose sentences fill the large scopes"
    )
    parser.add_argument("--only", choices=PARTS, action="append", help="run just this part; repeatable")
    parser.add_argument(
        "--system",
        choices=SYSTEMS,
        action="append",
        help="compare Reticent with just this system in the part `versus`; repeatable",
    )
    parser.add_argument("--questions", type=int, help="ask only this many questions there, evenly spaced")
    parser.add_argument("--chart", type=Path, help="draw the comparison into this SVG file")
    parser.add_argument(
        "--load-seconds", type=float, default=600, help="how long the part `load` runs its 64 clients"
    )
    parser.add_argument("--load-level", action="store_true", help="its clients forget each thing they write")
    parser.add_argument(
        "--load-release",
        action="store_true",
        help=f"it measures only the calls a second, in turns with the server of release {RELEASE}",
    )
    arguments = parser.parse_args()
    parts = arguments.only or [part for part in PARTS if part != "scale" or arguments.filler]
    if "scale" in parts and arguments.filler is None:
        parser.error("the part `scale` needs the filler")
    if not arguments.load_seconds > 0:
        parser.error("--load-seconds must be more than 0")
    if arguments.questions is not None and arguments.questions < 1:
        parser.error("--questions must be at least 1")
    cases = read_cases(arguments.cases)

    figures: dict[str, Any] = {}
    with scratch_server() as server:
        if "versus" in parts:
            figures["versus"] = versus.run(
                server, cases, arguments.system or list(SYSTEMS), arguments.questions
            )
            if arguments.chart:
                arguments.chart.write_text(chart.svg(figures["versus"]["systems"]))
        if "loading" in parts:
            figures["loading"] = footprint.loading(server, cases)
        if "scale" in parts:
            origins, sizes = scale.build(server, cases, read_cases(arguments.filler))
            figures["scale"] = scale.run(server, cases, origins) | sizes
            figures["serving_mb"] = footprint.serving_megabytes(server.database("scale"), "100k", cases)
        if "audiences" in parts:
            figures["audiences"] = audiences.run(server, cases)
        if "install" in parts:
            figures["install_mb"] = footprint.install_megabytes()
        if "dashboard" in parts:
            figures["dashboard"] = dashboard.run(server, cases)
        if "shell" in parts:
            figures["shell"] = shell.run(cases)
        if "files" in parts:
            figures["files"] = files.run(server, cases)
        if "reranking" in parts:
            figures["reranking"] = reranking.run(server, cases)
        if "load" in parts:
            run = load.beside_release if arguments.load_release else load.run
            figures["load"] = run(server, cases, arguments.load_seconds, is_level=arguments.load_level)
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    try:
        main()
    except ReticentError as error:
        raise SystemExit(str(error)) from None
