"""What a tool is, and one module per kind. Knows nothing of chats or models.

Start with `contract`. `registry` builds a config's tools from `kinds`, and `assembly` checks each one.
A call's arguments pass `validation` and `rules`; `answers` tells whether it succeeded.
`threads`, `worker`, `processes` and `child` keep slow work off the event loop.
"""
