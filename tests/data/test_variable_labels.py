"""A variable label or a question says what a column called Q7 is."""

import numpy as np
import pandas as pd
import pytest

from privnb._data._person_name import person_by_name

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

ROWS = 200
rng = np.random.default_rng(0)
LIKERT = rng.integers(1, 6, ROWS)
HOURS = rng.integers(0, 80, ROWS)
AGES = rng.integers(18, 80, ROWS)
NUMBERS = rng.integers(10**6, 10**7, ROWS)
YES_NO = rng.choice(["Yes", "No"], ROWS)
HANDLES = [f"zq{'aeiou'[n % 5]}{'bcdfghjk'[n % 8]}x" for n in range(ROWS)]


def labelled(**columns):
    df = pd.DataFrame({name: values for name, (_, values) in columns.items()})
    df.attrs["labels"] = {name: label for name, (label, _) in columns.items()}
    return df


@pytest.mark.parametrize(
    ("label", "values", "role", "reason"),
    [
        ("Years of age", AGES, "quasi", "age"),
        ("Q4. How old are you?", AGES, "quasi", "age"),
        ("您的年龄", AGES, "quasi", "age"),
        ("Which of the following best describes your ethnicity?", LIKERT, "quasi", "trait"),
        ("In which county do you live?", HOURS, "quasi", "place"),
        ("Please enter your student number", NUMBERS, "identifier", "labelled"),
        ("What is your phone number? (optional)", NUMBERS, "identifier", "labelled"),
        ("What is your surname?", HANDLES, "identifier", ""),
        ("Respondent identifier", HOURS, "identifier", "labelled"),
        ("Have you ever been diagnosed with depression?", YES_NO, "sensitive", ""),
        ("Total household income", NUMBERS, "sensitive", ""),
        ("How many hours a week do you use your phone?", HOURS, "quasi", "might"),
        ("Patient number of visits", HOURS, "quasi", "might"),
        ("Time at current address", YES_NO, "quasi", "might"),
        ("Social security benefits", NUMBERS, "quasi", "might"),
        ("Country music liking", LIKERT, "quasi", "might"),
        ("Gender equality is important", LIKERT, "quasi", "might"),
        ("Highest level of education", LIKERT, "quasi", "trait"),
        ("Hours on the phone", HOURS, "quasi", "might"),
        ("Preferred contact: e-mail", LIKERT, "quasi", "might"),
        ("How safe do you feel in your town?", LIKERT, "quasi", "might"),
    ],
)
def test_a_label_helps_the_guess(label, values, role, reason):
    guess = labelled(Q7=(label, values)).priv.roles().loc["Q7"]
    assert (guess["role"], reason in guess["reason"]) == (role, True)


def test_a_label_never_makes_an_identifier_less():
    codes = [f"C{n:05}" for n in range(ROWS)]
    assert labelled(v1=("Diagnosis by age", codes)).priv.roles()["role"]["v1"] == "identifier"


def test_a_release_leaves_out_what_the_labels_give_away_and_the_labels_too():
    df = labelled(
        Q1=("How old are you?", AGES),
        Q2=("What is your student number?", NUMBERS),
        Q3=("Postcode area", HOURS),
        Q4=("How much did you like it?", LIKERT),
    )
    released = df.priv.kanon(5, qi=["Q1"])
    assert (list(released.columns), released.attrs) == (["Q1", "Q4"], {})


def test_the_person_is_found_by_a_label():
    people = np.repeat(np.arange(50) ** 2, 4)
    df = labelled(v1=("Cross-wave person identifier", people), v2=("Satisfaction", LIKERT))
    assert (df.priv.audit().person, df.priv.audit().people) == ("v1", 50)
    assert df.priv.laplace(1.0, "count").person == "v1"
    assert person_by_name(df.assign(patient_id=people)) == "patient_id"


def test_traits_that_only_labels_name_show_the_person():
    each = np.repeat(np.arange(50), 4)
    df = labelled(
        v1=("", each * 3 + 1),
        v2=("Sex of respondent", rng.integers(1, 3, 50)[each]),
        v3=("Year of birth", rng.integers(1940, 2000, 50)[each]),
    )
    assert df.priv.audit().person == "v1"
