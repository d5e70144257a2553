"""Finding beats in a recording."""
