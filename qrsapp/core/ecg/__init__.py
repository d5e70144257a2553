"""All that knows a heart: beats, their parameters, rhythm and assisted review."""
