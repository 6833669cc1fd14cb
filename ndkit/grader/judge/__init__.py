"""Questions, and judging one answer against its key. Nothing here reads a notebook."""
