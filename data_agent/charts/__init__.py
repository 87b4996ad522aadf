"""Choosing a chart, and drawing it: with plotly on screen, and as plain shapes on paper."""
