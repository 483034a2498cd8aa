"""Commands for debugging."""

import typer

apps: tuple[typer.Typer, ...] = ()
