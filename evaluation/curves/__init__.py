"""Curves from predictions, and pictures of losses."""
