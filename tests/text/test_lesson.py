import pandas as pd

import privnb
from tests.lessons.course import recipe


def test_the_lessons_recipe_saves_notes_with_no_name_or_id(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = {"patient_id": ["a7"], "name": ["Tom Kettle"], "note": ["saw kettle, a7"]}
    pd.DataFrame(table).to_csv("notes.csv", index=False)

    exec("\n".join(recipe("81-notes")), {"privnb": privnb})

    assert pd.read_csv("redacted.csv").to_dict("list") == {"note": ["saw [NAME], [ID]"]}
