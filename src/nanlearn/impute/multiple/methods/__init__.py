"""The models that draw one column given the others.

Draws are proper because each model carries its own uncertainty. It takes its donors from a
bootstrap, and its coefficients from their posterior or from that bootstrap.
"""
