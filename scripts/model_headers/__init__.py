"""The hyperparameters and tensor shapes of published models, and a writer for their GGUF headers."""
