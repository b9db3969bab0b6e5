import pytest

from tests.support import ROOT

pytestmark = pytest.mark.browser

LESSONS = sorted(path.stem for path in (ROOT / "notebooks").glob("[0-9][0-9]-*.ipynb"))


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_runs_and_its_slider_changes_the_result(lab, lesson):
    files = set(lab.root.glob("privnb-lessons/[!.]*"))
    lab.open(f"privnb-lessons/{lesson}.ipynb")
    lab.run_all()
    slider = lab.notebook.locator(".widget-slider:visible").first
    handle = slider.locator(".noUi-handle").first
    handle.wait_for()
    lab.picture(lesson)
    before = lab.results(slider)

    # Neighbouring settings may give one result, so go on until it changes or the slider ends.
    for key, end in [("ArrowRight", "aria-valuemax"), ("ArrowLeft", "aria-valuemin")]:
        for _ in range(4):
            at_end = handle.get_attribute("aria-valuenow") == handle.get_attribute(end)
            if not at_end and lab.results(slider) == before:
                lab.move(slider, key)

    changed = lab.results(slider) != before
    assert changed, "the result did not follow the first slider"
    assert set(lab.root.glob("privnb-lessons/[!.]*")) == files
