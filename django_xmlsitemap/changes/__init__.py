"""Change capture: all of our code that runs inside a host project's save() or delete()."""
