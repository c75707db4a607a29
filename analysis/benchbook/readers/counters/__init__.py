"""Readers of what a MySQL or MariaDB server counts about itself."""
