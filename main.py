"""Starts qrsapp from a checkout."""

from qrsapp.cli import main

if __name__ == "__main__":
    main()
