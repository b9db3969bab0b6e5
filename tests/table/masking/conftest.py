import pytest

from privnb.datasets import people


@pytest.fixture(scope="module")
def patients():
    return people(500, seed=4)
