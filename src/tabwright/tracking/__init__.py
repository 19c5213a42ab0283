"""Runs and readings, sent to MLflow. Only the courier's process imports it."""
