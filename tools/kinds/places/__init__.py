"""Finding a place by its name, for the `time` and `weather` kinds."""
