"""One small adapter per wire format, behind one protocol."""
