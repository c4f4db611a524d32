"""What a tool is, and one module per kind. Knows nothing of chats or models."""
