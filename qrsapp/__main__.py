"""Lets `python -m qrsapp` do what the `qrsapp` command does."""

from qrsapp.cli import main

main()
