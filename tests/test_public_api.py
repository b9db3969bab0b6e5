from tests import public_api

PINNED = set(public_api.PINS.read_text("utf-8").splitlines())
RENEW = "run python -m tests.public_api"


def test_no_released_name_argument_or_default_has_gone():
    assert sorted(PINNED - public_api.pins()) == []


def test_nothing_becomes_public_by_accident():
    assert sorted(public_api.pins() - PINNED) == [], f"if these are meant to stay, {RENEW}"


def test_the_api_reference_is_current():
    assert public_api.PAGE.read_text("utf-8") == public_api.page(), RENEW
