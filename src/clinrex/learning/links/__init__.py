"""Learns what each value belongs to, such as a dose's drug."""
