"""Recording a benchmark and pulling series from a server. Writes raw files and nothing else."""
