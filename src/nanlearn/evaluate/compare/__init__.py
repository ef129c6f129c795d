"""Comparing pipelines, and imputers."""
