"""The classes that projects subclass, and their registry."""
