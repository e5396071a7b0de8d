"""Engines have one job: token ids and quantity positions in, the best trees and their log-probabilities out."""
