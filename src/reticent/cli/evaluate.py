"""Commands that measure recall, and fit its scores to an embedder."""

import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from reticent.cli import output
from reticent.cli.commands import Group
from reticent.cli.shared_flags import StoreFlags, option

commands = Group()


@commands.standalone("eval")
def evaluate(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="JSON Lines, perhaps gzipped: one case a line.")
    ],
    as_json: Annotated[bool, option("Print the figures as JSON.", "--json")] = False,
    answers: Annotated[
        bool, option("Also have the language model answer, and judge its answers.", "--answers")
    ] = False,
) -> None:
    """Measure recall on labelled conversations, in a scratch tenant that is removed afterwards."""
    from reticent.evaluation import cases, measure, scratch

    loaded = cases.read_cases(file)
    total = sum(len(case.entries) + len(case.questions) for case in loaded)
    done = 0
    # By default SIGTERM would skip the clean-up.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    with scratch.scratch_store({}) as store, output.progress("Loading and asking") as report:

        def advance(count: int) -> None:
            nonlocal done
            done += count
            report(done, total)

        figures = measure.evaluate(store, loaded, advance, with_answers=answers)
    if as_json:
        output.show_json(figures)
    else:
        _show_figures(figures)


@commands.standalone("calibrate", StoreFlags)
def calibrate(
    flags: StoreFlags,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="Cases, as for eval. By default, built-in pairs.")
    ] = None,
) -> None:
    """Fit scores to the store's embedder, so that min_score means what it does with the default one."""
    from reticent.evaluation import cases

    pairs = None if file is None else cases.calibration_pairs(cases.read_cases(file))
    with flags.open_store() as store:
        scale = store.calibrate(pairs)
    if flags.as_json:
        output.show_json(scale)
    else:
        print(f"Calibrated on {'the built-in' if pairs is None else f'{len(pairs):,}'} pairs.")
        print(
            f"Usual cosine: {scale['related']:.3f} for an answer, {scale['unrelated']:.3f} for another text."
        )


def _show_figures(figures: dict[str, Any]) -> None:
    rows = [["type", "questions", "evidence recall@10", "session recall@5"]]
    types = list(figures["by_type"].items()) if len(figures["by_type"]) > 1 else []
    for name, scores in [*types, ("all", figures)]:
        sessions = scores["session_recall_at_5"]
        shares = [f"{scores['recall_at_10']:.3f}", "-" if sessions is None else f"{sessions:.3f}"]
        rows.append([output.escape(name), str(scores["questions"]), *shares])
    output.table(rows)
    latency, load = figures["latency_ms"], figures["load"]
    print(f"\nRecall: median {latency['median']:.1f} ms, p95 {latency['p95']:.1f} ms")
    print(f"Loading: {load['memories']:,} memories, {load['per_second']:,.0f} a second")
    if answers := figures.get("answers"):
        accuracy = "none" if answers["accuracy"] is None else f"{answers['accuracy']:.3f}"
        unjudged = f" ({answers['without_verdict']:,} got no verdict)" if answers["without_verdict"] else ""
        print(f"Model-judged answer accuracy: {accuracy}, of {answers['judged']:,}{unjudged}")
        tokens = answers["mean_prompt_tokens"] or 0
        print(f"Prompts: {tokens:,.0f} tokens on average; in all {output.dollars(answers['answering_cost'])}")
    if figures["unknown_fields"]:
        print(f"Fields that were not read: {output.escape(', '.join(figures['unknown_fields']))}")
    for what, count in figures["left_out"].items():
        if count:
            print(f"Left out: {count:,} {what.replace('_', ' ')}")
