"""What each layer of a network makes of a picture, and what pruning does to it."""
