"""Results as terminal tables, figures and self-contained HTML."""
