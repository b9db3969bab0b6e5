"""The treatment of tokens, traits, codes, measures, free text and lookup tables."""
