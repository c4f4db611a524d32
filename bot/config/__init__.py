"""The operator's config file and its environment."""
