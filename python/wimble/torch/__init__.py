"""The place of pylance's PyTorch loaders."""
