"""`python -m nanlearn` is the `nanlearn` command."""

from nanlearn.cli.main import main

main()
