"""Attacks on published statistics: what exact answers, or too many noisy ones, give away."""
