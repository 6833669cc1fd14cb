"""The dataset browser: `shelf` opens the data, and `explorer` shows it."""
