"""What the pages share: guards, and the view of a turn."""
