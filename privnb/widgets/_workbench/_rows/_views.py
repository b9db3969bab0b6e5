"""A release on the workbench's screen: the sentence at the top, the charts and the cost."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from privnb import table
from privnb._reporting._charts import Chart
from privnb._reporting._notices import count_of, list_names, percent
from privnb._reporting._views import headline_html, side_by_side
from privnb.widgets._workbench._roles import RolePicker

ROWS_SHOWN = 10
# For each measure of loss: its chart's title, and its line in the cost.
_LOSS_WORDS = {
    "gcp": ("Detail lost", "Mean detail lost"),
    "distortion": ("Change", "Mean change in values"),
    "blanked": ("Cells blanked", "Cells blanked"),
}
_JOINING = re.compile(
    r"Kept (?:as it is, )?(values of .* join the rows of a household or other small group"
    r"|.* is the same in all of a person's rows, .* can work it out)",
    re.S,
)


def _loss_words(release: table.Release) -> tuple[str, str]:
    return _LOSS_WORDS[release.measure]


def charts_html(release: table.Release) -> str:
    """Draw the release's charts to share a row on a laptop, unless column names are long."""
    class_sizes, loss = release._charts()

    def draw_loss(ax: Any) -> None:
        release.plot(ax).set_title(_loss_words(release)[0])

    longest = min(max(len(str(name)) for name in release.after.qi), 30)
    width = max(2.3, 1.3 + 0.07 * longest)
    charts = replace(class_sizes, size=(3.5, 2.0)), Chart(draw_loss, loss.alt, size=(width, 2.0))
    return side_by_side(chart._repr_html_() for chart in charts)


def cost_table(release: table.Release) -> pd.DataFrame:
    lines = [
        (_loss_words(release)[1], percent(release.loss)),
        ("Rows left out", f"{len(release.suppressed):,} of {release.before.rows:,}"),
    ]
    # The group's name is a value of the data, so it waits behind a button.
    for group in hardest_hit(release).head(1).to_dict("records"):
        lines.append(
            (f"One group by {group['column']} lost", f"{percent(group['share'])} of its rows")
        )
    return pd.DataFrame(lines)


def hardest_hit(release: table.Release) -> pd.DataFrame:
    return release.lost_rows[release.lost_rows["rows"] >= release.k].head(ROWS_SHOWN)


def _remaining_risks(release: table.Release, picker: RolePicker) -> list[str]:
    after, risks = release.after, []
    if suspects := picker.released_suspects():
        risks.append(f"{list_names(suspects, 3)}, released unchanged, may identify people directly")
    if after.uniques_with_unlisted:
        still = count_of(after.uniques_with_unlisted, "is", "are")
        risks.append(f"{still} unique to anyone who also knows {list_names(after.unlisted, 3)}")
    if picker.found_weight in [*after.sensitive, *after.unlisted]:
        weight = list_names([picker.found_weight])
        risks.append(f"the exact {weight} can show someone's area or household")
    risks += [found[1] for found in map(_JOINING.match, release.notices) if found]
    if after.unique_households:
        risks.append(
            f"{after.unique_households:,} of {after.households:,} households can be singled out "
            f"by anyone who knows all their members (to stop that, drop {release.household!r})"
        )
    if after.homogeneous:
        whom = count_of(after.homogeneous, "person", "people")
        risks.append(f"a secret of {whom} is revealed (raise l, under 'Protect secrets')")
    return risks


def release_headline(release: table.Release, picker: RolePicker) -> str:
    before, after = release.before, release.after
    risks = _remaining_risks(release, picker)
    if key := picker.person.ignored_key:
        risks.insert(0, f"a crowd may be one person's rows, as {key} repeats: check 'whose row'")
    people = count_of(before.people, *(["row"] if key else ["person", "people"]))
    said = f"{before.uniques:,} of {people} can be singled out"
    if risks:
        said += f". This release puts each in a crowd of {after.k:,} or more, but "
        return headline_html(f"{said}{', and '.join(risks)}.", exposed=True)
    said += "; after this release, none:" if before.uniques else "; in this release,"
    said += f" each hides among at least {after.k:,}."
    if before.uniques and len(before.qi) > 1:
        said += f" {list_names(before.causes.index[:1])} gives most away."
    return headline_html(said, exposed=False)
