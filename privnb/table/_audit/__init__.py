"""Who a table exposes: the measures, the report and its wording."""
