"""How numbers are written for people to read, alone and in grids. It needs only NumPy."""
