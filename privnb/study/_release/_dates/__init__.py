"""Reading dates, and moving them so that nothing gives the offset away."""
