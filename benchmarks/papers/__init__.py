"""The five papers, rerun as published and without their leaks."""
