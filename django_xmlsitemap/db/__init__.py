"""Database plumbing that any app might need: bulk writes, locks and leases."""
