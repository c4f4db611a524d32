"""`nodbot add`: looks at what a business has, and writes tools for it."""
