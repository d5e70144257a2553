"""What a project holds, as immutable values. `State` is all of them at one moment."""
