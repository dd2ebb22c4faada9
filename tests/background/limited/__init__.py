"""The example project, with a time limit for its tasks and a provider that exceeds it."""
