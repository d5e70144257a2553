"""What leaves a project as files."""
