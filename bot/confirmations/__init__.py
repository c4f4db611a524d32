"""The one way to a write. Start reading at `service`."""
