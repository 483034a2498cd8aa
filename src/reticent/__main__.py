"""The command's entry point. Importing the command line takes a second, so it first tries the resident process."""

import os
import sys
from pathlib import Path

from reticent.resident import client

# These read no file, ask no question, and end soon.
_READS = ("recall", "context", "profile", "list", "get", "messages", "history")
_WRITES = ("remember", "revise", "revert", "rate", "forget", "forget-about", "restore")


def main() -> None:
    match arguments := sys.argv[1:]:
        case [client.SERVE, listener, folder]:
            _serve(int(listener), Path(folder))
        case ["hooks", "run", agent, path] if not (agent.startswith("-") or path.startswith("-")):
            from reticent.hooks import launcher

            launcher.launch(arguments, path, _run_here)
        case [command, *rest] if command in (*_READS, *_WRITES) and not any(map(_needs_this_process, rest)):
            _run_quick_command(arguments)
        case _:
            _run_here()


def _needs_this_process(argument: str) -> bool:
    """A dash stands for standard input."""
    return argument in ("-", "-h", "--help") or argument.endswith("=-")


def _run_quick_command(arguments: list[str]) -> None:
    environment = dict(os.environ)
    if (folder := client.folder_in_use(environment)) is None:
        return _run_here()
    try:
        sys.exit(client.run(folder, arguments, environment))
    except client.NotRun:
        pass
    except client.Lost as lost:
        if lost.has_printed or arguments[0] in _WRITES:
            sys.exit(
                "Unavailable: The resident process ended during the command, which may have taken effect."
            )
    except KeyboardInterrupt:
        sys.exit(130)
    try:
        _run_here()
    except SystemExit as ended:
        # Starting it afterwards leaves a first run's downloads, and their progress, in this process.
        if not ended.code:
            client.start(folder, environment)
        raise


def _run_here() -> None:
    from reticent import cli

    cli.main()


def _serve(listener: int, folder: Path) -> None:
    from reticent.resident.server import Server

    server = Server(listener, folder)
    import reticent.store  # noqa: F401 - so that no command waits for it
    from reticent import cli

    command = cli.build_command()
    server.serve(lambda: cli.main(command))


if __name__ == "__main__":
    main()
