"""The parts of a self-contained HTML page: elements, charts and the document around them."""
