"""From a table of settings to privacy scores and advice."""
