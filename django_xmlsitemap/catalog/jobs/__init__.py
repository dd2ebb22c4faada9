"""What is due, and in which order. A job calls a reader, and hands the result to `entries`."""
