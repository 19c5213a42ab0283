"""What several layers need and none owns."""
