"""Labels that show no rare value: one that fewer than k people of the input hold."""
