"""Tokens, and the order of the rows, cannot be worked out without the key."""

import decimal
import hashlib
import hmac

import pandas as pd
import pytest

import privnb

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

KEY = "a key that is long enough"


def token(value, key=KEY):
    return pd.DataFrame({"id": [value]}).priv.pseudonymize("id", key)["id"].item()


def test_a_token_is_a_keyed_hash_of_the_value_however_it_is_typed():
    noon = pd.Timestamp("2020-01-01 12:00", tz="UTC")
    sevens = {token(each) for each in (7, 7.0, "7", decimal.Decimal("7.00"))}

    assert sevens == {hmac.new(KEY.encode(), b"7", hashlib.sha256).hexdigest()[:32]}
    assert token(7, KEY.encode()) == token(7) != token(7, KEY + "!") != token("07")
    assert token(noon) == token(noon.tz_convert("Asia/Tokyo"))
    assert token(decimal.Decimal("0.50")) == token(0.5)
    assert pd.isna(token(None))


def test_pseudonymised_rows_come_in_one_order_whatever_the_input_s(patients):
    table = patients.assign(notes=[[number] for number in range(500)])

    forwards, backwards = (each.priv.pseudonymize("name", KEY) for each in (table, table[::-1]))

    pd.testing.assert_frame_equal(forwards, backwards)


def test_a_short_key_is_refused_and_never_shown(patients):
    with pytest.raises(privnb.InputError, match="short enough to guess") as caught:
        patients.priv.pseudonymize("name", "s3cret")

    assert "s3cret" not in str(caught.value)


def test_tokens_that_a_short_key_issued_can_still_be_matched():
    issued = hmac.new(b"s3cret", b"7", hashlib.sha256).hexdigest()[:32]

    assert token(7, "s3cret".ljust(16, "\0")) == issued


def test_the_place_of_a_pseudonymised_row_cannot_be_worked_out_without_the_key():
    table = pd.DataFrame({"id": None, "secret": range(50)})  # no token differs between the keys

    one, other = (
        table.priv.pseudonymize("id", key, keep="secret")["secret"] for key in (KEY, KEY * 2)
    )

    assert (one == other).sum() < 10


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.priv.pseudonymize("name", ""), "secrets.token_hex"),
        (lambda t: t.priv.pseudonymize("name", 1234), "text or bytes"),
        (lambda t: t.priv.pseudonymize(None, KEY), "empty"),
        (lambda t: t[:0].priv.pseudonymize("name", KEY), "no rows"),
    ],
)
def test_bad_input_is_refused(patients, call, message):
    with pytest.raises(privnb.InputError, match=message):
        call(patients)
