"""The frozen forms, their evaluators and the model file. Nothing here imports a training library."""
