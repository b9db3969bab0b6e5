"""Noise, accounting, the budget and contribution bounds. Other areas may import these."""
