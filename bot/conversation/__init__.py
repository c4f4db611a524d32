"""The turn: its loop, its steps and the history that the model is sent. Start reading at `loop`."""
