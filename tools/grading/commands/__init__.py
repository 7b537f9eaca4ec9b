"""The subcommands of `python -m tools.grading`."""
