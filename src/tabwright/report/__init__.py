"""Self-contained HTML pages and their charts, in one style."""
