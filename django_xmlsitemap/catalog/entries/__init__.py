"""From pages to entries and files. This runs under the catalog lock, and calls no provider."""
