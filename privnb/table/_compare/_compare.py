"""``compare``: run one analysis on the raw table and on a release."""


class Comparison:
    """The same analysis on the raw table and on a release."""


def compare() -> Comparison:
    """Say whether an analysis of the release reaches the raw table's conclusions."""
    raise NotImplementedError
