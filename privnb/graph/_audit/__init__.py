"""Who a network's structure exposes."""
