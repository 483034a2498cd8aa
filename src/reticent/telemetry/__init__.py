"""What operators see of the running program: logs, metrics and traces. None of them holds users' text."""
