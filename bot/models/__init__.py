"""One small adapter per provider API, behind one protocol."""
