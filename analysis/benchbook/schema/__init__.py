"""The tables and their columns: `stored` declares the store's, and `catalog` the answers'."""
