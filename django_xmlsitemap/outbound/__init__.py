"""Requests to other servers, for the features that make them."""
