"""Readers for the collectors that run beside a benchmark, a module for each."""
