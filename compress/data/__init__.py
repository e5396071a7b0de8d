"""From the rows of banks to training examples."""
