"""The files that are derived from the gradebook."""
