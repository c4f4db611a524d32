"""What `nodbot eval` does: an operator's own questions, put to their real model."""
