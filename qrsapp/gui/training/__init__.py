"""Learning sets, training and studies."""
