"""Machinery that several methods share. Each kernel lies beside the code that drives it."""
