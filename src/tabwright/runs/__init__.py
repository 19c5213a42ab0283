"""One run from table to report, and the folder that records it."""
