"""A run's report, its models' cards, and charts."""
