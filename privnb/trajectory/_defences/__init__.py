"""Releases of traces, their checks and their evaluation."""
