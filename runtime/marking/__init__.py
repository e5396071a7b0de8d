"""Marking a pupil's answer against a key. No model is involved."""
