"""Work on a whole dataset: packing it into a file, inspecting it and measuring its pixels."""
