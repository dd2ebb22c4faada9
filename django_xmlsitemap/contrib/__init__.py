"""Ready-made ties to other apps. Each module needs its app only when it is used."""
