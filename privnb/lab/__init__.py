"""The JupyterLab extension and the ``privnb`` command."""

from privnb.lab._lessons import copy_lessons

__all__ = ["copy_lessons"]
