"""The checks of tools/lint that are more than one command."""
