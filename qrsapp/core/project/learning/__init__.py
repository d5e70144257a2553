"""A project's learning sets, models and studies."""
