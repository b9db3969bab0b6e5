"""Names for the columns that a file does not name, or names twice."""

from collections.abc import Container, Hashable
from itertools import chain, count


def unused_name(name: Hashable, taken: Container[Hashable]) -> Hashable:
    """The name, numbered as pandas would if it is taken.

    >>> unused_name("age", ["sex"]), unused_name("age", ["age", "age.1"])
    ('age', 'age.2')
    """
    names = chain([name], (f"{name}.{number}" for number in count(1)))
    return next(each for each in names if each not in taken)
