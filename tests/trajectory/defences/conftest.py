import pytest

import privnb


@pytest.fixture(scope="module")
def city():
    return privnb.datasets.city(150, 7, seed=1)
