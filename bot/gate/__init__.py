"""The checks that every call of a tool passes: its arguments, the rules, and its result."""
