"""Decide whose work an attempt is, which attempt counts, and whether it is final."""
