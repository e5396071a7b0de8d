"""Penjing timed beside other engines."""
