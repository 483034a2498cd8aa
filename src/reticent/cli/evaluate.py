"""Commands that measure recall, and fit its scores to an embedder."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from reticent.cli import output
from reticent.cli.commands import Group
from reticent.cli.shared_flags import StoreFlags, option
from reticent.errors import InvalidInput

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
    follow_requests: Annotated[
        bool, option('Carry out requests in the messages, such as "forget that".', "--follow-requests")
    ] = False,
    details: Annotated[
        Path | None, option("Write each question's misses, hits and prompt to this file.", "--details")
    ] = None,
) -> None:
    """Measure recall and prompts on labelled conversations, in a scratch tenant that is removed afterwards."""
    from reticent.evaluation import cases, measure, scratch

    loaded = cases.read_cases(file)
    total = sum(len(case.entries) + len(case.questions) for case in loaded)
    done = 0
    # By default SIGTERM would skip the clean-up.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    with (
        _details_writer(details, file) as write_details,
        scratch.scratch_store({}) as store,
        output.progress("Loading and asking") as report,
    ):

        def advance(count: int) -> None:
            nonlocal done
            done += count
            report(done, total)

        figures = measure.evaluate(
            store,
            loaded,
            advance,
            with_answers=answers,
            follow_requests=follow_requests,
            on_details=write_details,
        )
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


@contextmanager
def _details_writer(path: Path | None, cases_path: Path) -> Iterator[Callable[[object], None] | None]:
    if path is None:
        yield None
        return
    try:
        if path.exists() and path.samefile(cases_path):
            raise InvalidInput(f"--details would overwrite the cases in {path}. Name another file.")
        file = path.open("w", encoding="utf-8")
    except OSError as error:
        raise InvalidInput(f"Cannot write {path}: {error.strerror}. Check the path.") from None
    with file:
        yield lambda details: print(output.as_json(details), file=file, flush=True)


def _format_score(measure: str, score: float | None) -> str:
    if score is None:
        return "-"
    return f"{score:,.0f}" if measure == "prompt_characters" else f"{score:.3f}"


def _show_figures(figures: dict[str, Any]) -> None:
    from reticent.evaluation.scoring import MEASURES

    measures = [name for name in MEASURES if figures[name] is not None]
    rows = [["type", "questions", *(MEASURES[name] for name in measures)]]
    types = list(figures["by_type"].items()) if len(figures["by_type"]) > 1 else []
    for label, scores in [*types, ("all", figures)]:
        cells = [_format_score(name, scores[name]) for name in measures]
        rows.append([output.escape(label), str(scores["questions"]), *cells])
    output.table(rows)
    latency, load = figures["latency_ms"], figures["load"]
    print(f"\nRecall: median {latency['median']:.1f} ms, p95 {latency['p95']:.1f} ms")
    print(f"Loading: {load['memories']:,} memories, {load['per_second']:,.0f} a second")
    if "requests" in figures:
        print(f"Requests: {', '.join(f'{n:,} {what}' for what, n in figures['requests'].items()) or 'none'}")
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
