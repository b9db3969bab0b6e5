"""The classic masking methods and their parts. Each method returns new, shuffled frames."""
