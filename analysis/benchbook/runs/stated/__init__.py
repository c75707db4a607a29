"""What logs and the files beside them state about a run, and which of it becomes a label."""
