"""What every area must agree on: values, people, roles and column codes."""
