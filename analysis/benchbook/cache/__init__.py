"""Keeps an analysis's results beside its store, so that another process need not work them out."""
