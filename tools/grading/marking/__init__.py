"""The local web pages on which a lecturer marks answers and decides on flags."""
