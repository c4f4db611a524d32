"""Finds where each value of a call, and each figure of an answer, came from. It uses no model."""
