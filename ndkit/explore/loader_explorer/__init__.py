"""The loader explorer: ImageRecordIter's batches, parts and speed."""
