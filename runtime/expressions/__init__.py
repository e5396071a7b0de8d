"""Arithmetic: the operator table, trees with exact values, parsing and working."""
