"""What a page says in words, and its tables that no query gives. The notebooks set the order."""
