"""Choosing a Chart for a result, and drawing it."""
