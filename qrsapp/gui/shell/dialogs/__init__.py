"""The window's dialogs, a file each."""
