"""Least squares, logistic regression and principal components."""
