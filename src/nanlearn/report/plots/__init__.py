"""Plots as Matplotlib figures. Matplotlib is imported when the first one is drawn."""
