"""Simulated patients, for the demonstration and the tests."""
