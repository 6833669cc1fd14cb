"""Where samples come from: folders, arrays, records and the classic datasets."""
