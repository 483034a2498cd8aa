"""Remembering and recalling, as someone, somewhere. Each file here is one group of the scope's methods."""

from reticent.client.scope.answering import Answering
from reticent.client.scope.changing import Changing
from reticent.client.scope.files import Files
from reticent.client.scope.imports import Imports
from reticent.client.scope.planning import Planning
from reticent.client.scope.reading import Recalling
from reticent.client.scope.reviewing import Reviewing
from reticent.client.scope.timeline import Timeline
from reticent.client.scope.writing import Writing


class Scope(Writing, Recalling, Files, Imports, Answering, Changing, Timeline, Planning, Reviewing):
    """Who is asking, and where. Get one from `store.scope`. It holds no state, and threads may share it."""
