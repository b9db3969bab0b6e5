"""How results show themselves: the Report and Release bases, views, charts, notices, progress."""
