"""The list of commands in `reticent --help`, by task."""

from typing import Any

from typer.core import TyperGroup

_TASKS = {
    "Get started": "start dashboard chat",
    "Store": "remember remember-many add-messages ingest import extract",
    "Find and answer": "recall context ask profile list get messages documents imports",
    "Correct and forget": "revise revert correct-profile forget forget-about follow-request restore rate session-ttl",
    "Follow changes and plans": "history changes link unlink links dependents branches reviews",
    "Decide who may read": "users groups chats projects agents tags keys apply",
    "Connect": "serve mcp hooks hermes telegram slack",
    "Privacy": "privacy readers audit redaction",
    "Models and prompts": "templates prices costs eval calibrate reembed",
    "Operate": "db jobs worker debug repair",
}


class CommandsByTask(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        unlisted = {name: command for name, command in self.commands.items() if not command.hidden}
        sections = {
            task: {name: unlisted.pop(name) for name in names.split() if name in unlisted}
            for task, names in _TASKS.items()
        }
        width = max(map(len, self.commands))
        for task, commands in (sections | {"Other commands": unlisted}).items():
            if commands:
                with formatter.section(task):
                    formatter.write_dl(
                        [
                            (name.ljust(width), command.get_short_help_str())
                            for name, command in commands.items()
                        ]
                    )
