"""Charts laid out as plain shapes, which a PDF page and a PNG both paint."""
