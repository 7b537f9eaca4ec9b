"""Run a submission in a sandbox, and score it from outside."""
