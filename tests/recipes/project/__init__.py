"""The code that docs/recipes.md shows."""
