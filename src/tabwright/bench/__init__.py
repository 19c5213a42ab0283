"""Frameworks x tasks x folds x budgets -> results -> statistics -> a report."""
