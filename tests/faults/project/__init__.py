"""A small site that runs in processes of its own. The tests never import it."""
