"""The six classic masking methods, one to a module. Each returns new, shuffled frames."""
