"""From a problem to a blend: folds, strategies, the scheduler, executors and stopping."""
