"""Inspecting a table and explaining a prediction."""
