import ipywidgets
import pandas as pd
import pytest

from privnb.errors import InputError
from privnb.widgets import live
from privnb.widgets._controls import NumberSlider
from privnb.widgets._labels import with_labels
from privnb.widgets._variable import CallerName


def test_the_old_answer_is_faded_under_working_until_the_new_one_is_there():
    seen = []

    def show(k):
        if k == 6:
            seen.extend([box.output.value, box.status.value, box.status.layout.order])
        return f"Among {k}."

    box = live(show, k=ipywidgets.IntSlider(5))
    box.controls["k"].value = 6
    assert "Among 5" in seen[0] and "opacity:.3" in seen[0]
    assert "Working…" in seen[1] and seen[2] == "0"
    assert "Among 6" in box.output.value and "opacity" not in box.output.value


def test_a_typed_number_is_used_or_refused_and_never_clamped():
    box = live(lambda k: f"Among {k}.", k=ipywidgets.IntSlider(5, min=2, max=50))
    typed = box.children[0].children[0].children[1]
    typed.value = 100
    assert "cannot be 100 here. Type a number from 2 to 50" in box.status.value
    assert "Among 5." in box.output.value and "opacity:.3" in box.output.value
    typed.value = 20
    assert "Among 20." in box.output.value and box.controls["k"].value == 20

    box = live(lambda k: f"Among {k}.", k=NumberSlider(ipywidgets.IntSlider(5, max=50), most=300))
    box.controls["k"].value = 100
    assert "Among 100." in box.output.value and box.controls["k"].description == "k"


def test_a_choice_of_none_stays_on_screen():
    by = ipywidgets.Dropdown(options=[("everyone", None), ("sex", "sex")])
    box = live(lambda by: f"By {by}.", by=by)
    assert by.index == 0
    for index in (1, 0):
        by.set_state({"index": index})  # what the browser sends
        assert by.index == index
    assert "By None." in box.output.value


def test_an_error_gives_the_labels_on_screen():
    def show(d, method):
        raise InputError("d=3 is too far for method='kmeans'. Don't pass d=, or use d=1.")

    box = live(
        show,
        d=ipywidgets.IntSlider(3, description="hops"),
        method=ipywidgets.Dropdown(options={"quick": "kmeans"}, description="grouping"),
    )
    assert "d=" not in box.status.value and "kmeans" not in box.status.value
    assert with_labels("Use method='kmeans'.", box.controls) == "Use 'grouping' = 'quick'."


@pytest.mark.parametrize(
    ("cells", "name"),
    [
        ("women = df[:1]; v = CallerName(women, 'your_table')", "women"),
        ("v = CallerName(df[:1], 'your_table')", "your_table"),
        ("v = CallerName(df.copy(), 'df')", "df_"),
        ("v = CallerName(df, 'your_table'); df = df[:1]", "your_table"),
        ("v = CallerName(df, 'your_table'); raw = df; df = df[:1]", "raw"),
        ("_ = df[:1]; v = CallerName(_, 'your_table')", "your_table"),
        ("v = (lambda df: CallerName(df, 'your_table'))(df[:1])", "your_table"),
    ],
)
def test_a_variable_never_names_another_table(cells, name):
    notebook = {"CallerName": CallerName, "df": pd.DataFrame({"age": [30, 40]})}
    exec(cells, notebook)
    assert str(notebook["v"]) == name
