"""A whole class: its submissions, its marks, and the reports and gradebooks made from them."""
