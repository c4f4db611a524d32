"""What the bot serves over HTTP: the webhook, the console, /healthz and /metrics."""
