"""The application: everything that knows about chats or models."""
