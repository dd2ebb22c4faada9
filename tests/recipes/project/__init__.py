"""The code that the manual shows."""
