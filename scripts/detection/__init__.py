"""The training data, fit and scores of the network that finds beats, VF and noise."""
