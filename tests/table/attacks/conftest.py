import pytest

from privnb.datasets import people
from tests.table.attacks.frames import QI


@pytest.fixture(scope="module")
def patients():
    return people(800, seed=3)[[*QI, "diagnosis", "cost"]]
