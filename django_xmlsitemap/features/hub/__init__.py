"""The built-in WebSub hub, which delivers only the entries that are new or changed."""
