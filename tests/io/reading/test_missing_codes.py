"""What the missing codes that ``read`` gives mean to audits and releases."""

import pandas as pd
import pyreadstat
import pytest

import privnb

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def test_a_refusal_is_no_second_secret(tmp_path):
    answers = pd.DataFrame({"town": [*"aaabbb"], "hiv": [1, 8, 9, 1, 2, 2]})
    labels = {"hiv": {1: "Positive", 2: "Negative", 8: "Don't know", 9: "Refused"}}
    pyreadstat.write_dta(answers, str(tmp_path / "a.dta"), variable_value_labels=labels)
    table = privnb.read(tmp_path / "a.dta")
    assert table["hiv"].nunique() == 4
    assert table.priv.audit(["town"], sensitive=["hiv"]).l == 1
    assert table.priv.anonymize(2, qi=["town"], sensitive=["hiv"], l=2).data["town"].nunique() == 1


def test_a_quasi_identifier_brings_its_missing_codes(tmp_path):
    ages = pd.DataFrame({"age": [*range(20, 60)] * 5 + [998] + [999] * 5})
    pyreadstat.write_sav(ages, str(tmp_path / "a.sav"), missing_ranges={"age": [998, 999]})
    table = privnb.read(tmp_path / "a.sav")
    assert table.priv.audit(["age"]).k == 1
    assert table.priv.anonymize(5, qi=["age"]).data.value_counts(dropna=False).min() >= 5
