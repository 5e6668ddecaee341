"""Text as rows of fields, and fields as names or numbers: the ground of every text format."""
