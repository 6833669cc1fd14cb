"""The one engine that orders, transforms and batches samples. Start at `dataset.py`."""
