"""What `nodbot check` looks at."""
