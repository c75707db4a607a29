"""What held throughput down, where the evidence shows it, and whether that speed would last."""
