"""The parts that lessons and explorers are made of."""

from privnb._reporting._charts import Chart
from privnb.widgets._live import Live, live

__all__ = ["Chart", "Live", "live"]
