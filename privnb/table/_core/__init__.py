"""What audits, releases and attacks share: roles, keys, diversity, the guarantee, the frame."""
