"""The `nodbot` command."""
