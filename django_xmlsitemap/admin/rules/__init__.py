"""The admin of rules."""
