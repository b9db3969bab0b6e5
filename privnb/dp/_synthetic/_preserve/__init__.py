"""``preserve=``: tilt synthetic rows until a regression comes out as it does on the real ones."""
