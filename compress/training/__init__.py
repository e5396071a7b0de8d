"""The one training loop, with its objectives, losses, optimisers, checkpoints and devices."""
