"""Cases, and the spaces they are laid out in. Nothing here knows of ECG."""
