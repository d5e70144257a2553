"""Small dialogs, a file each."""
