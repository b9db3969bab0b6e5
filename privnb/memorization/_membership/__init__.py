"""Who was in the training data of a scikit-learn model: shadow models, checks and report."""
