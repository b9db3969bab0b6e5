"""From coded settings to privacy scores and advice."""
