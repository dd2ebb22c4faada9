"""The dashboard: each site's problems and counts, with the features' panels."""
