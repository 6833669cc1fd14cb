"""Build an augmentation recipe, and see what it does to a grid of samples."""
