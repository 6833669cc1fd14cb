"""A notebook's Markdown and TeX as HTML that needs no script and no network."""
