"""Measuring speed and accuracy. The public way in is `bench`."""
