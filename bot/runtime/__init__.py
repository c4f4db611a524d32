"""What everything above runs on: services, locked conversations, workers, leadership and the Feature type."""
