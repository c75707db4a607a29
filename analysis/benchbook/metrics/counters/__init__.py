"""What the server's own counters say: per transaction, about its writes, and about a change."""
