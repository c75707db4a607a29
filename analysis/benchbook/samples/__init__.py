"""What was measured beside the runs: its meaning, its place in time, and what of it counts."""
