"""The contents of the grades directory."""
