"""The resident process: one for each home, which runs quick commands with the code and the model already loaded.

The client sends its arguments, environment and working folder, so each command reads its own settings.
"""
