"""Linking the known rows that no released row covers: by masking rules, or by distance."""
