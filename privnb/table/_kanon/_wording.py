"""A release in words: its notices, its summary, and a paragraph for a paper."""

from collections.abc import Hashable

from privnb import __version__
from privnb._data._codes import Domain
from privnb._data._roles import DATE_TEXT
from privnb._reporting._notices import count_of, inflect, list_names, percent
from privnb._reporting._views import Summary
from privnb.table._audit._households import Households
from privnb.table._audit._wording import name_columns
from privnb.table._core._guarantee import PEOPLE
from privnb.table._kanon._figures import ReleaseFigures
from privnb.table._kanon._search import ReleasePlan
from privnb.table._kanon._typed._wording import typed_notices

UNPROVEN = (
    "The lattice was too large to search in full. The release is valid, but other levels may lose "
    "less. Use fewer columns or levels, or `method='mondrian'`, which is faster and usually better."
)
_LOSS_NAMES = {
    "gcp": "global certainty penalty",
    "loss": "mean share of each hierarchy that a label covers",
    "discernibility": "discernibility",
    "distortion": "mean distance of a cell from its true value, from 0 to 1",
    "blanked": "share of the quasi-identifiers' cells that were blanked",
}
_NOT_COVERED = (
    "The release does not hide who is in the table, and is not k-anonymous together with another "
    "release of the same people."
)


def _is_dates_as_text(domain: Domain) -> bool:
    some = [] if domain.is_ranged else domain.values[:20].tolist()
    return len(some) > 2 and all(isinstance(v, str) and DATE_TEXT.fullmatch(v) for v in some)


def plan_notices(plan: ReleasePlan) -> list[str]:
    """Say what was guessed, left out or not proven."""
    notices = [*plan.roles.notices, *plan.roles.left_out_notices, *typed_notices(plan)]
    notices += plan.recoding.notices
    free = (domain for _, domain in plan.keys.qi if domain.name not in plan.request.hierarchies)
    if texts := [domain.name for domain in free if _is_dates_as_text(domain)]:
        notices.append(
            f"Dates in {list_names(texts)} are text, so they were generalised as categories. To "
            "treat them as dates, convert them with `pd.to_datetime`, or load them with "
            "`privnb.read`."
        )
    if plan.shared:
        names = list_names([plan.roles.qi[place] for place in plan.shared], 20)
        notices.append(f"Housemates share {names}, and have one value of each in the release.")
    if plan.recoding.optimal is False:
        notices.append(UNPROVEN)
    return notices


def make_up_risks(households: Households, column: Hashable) -> list[str]:
    """Say how many households their ids give away, however well each member hides."""
    unique, _ = households.rarer_than(2)
    if not unique:
        return []
    return [
        f"{unique:,} of {len(households):,} households can be singled out by "
        "anyone who knows all their members, since the new ids join them. Unless the recipient "
        f"needs households, drop {list_names([column])} and leave `household=` out."
    ]


def _headline(release: ReleaseFigures) -> str:
    after, known = release.after, name_columns(release.after.qi)
    if after.k == 1:
        stand = inflect(after.uniques, "stands", "stand")
        return f"k=1 hides nobody: {after.uniques:,} of {after.people:,} still {stand} alone."
    sizes = f"Each class has at least {after.k:,} people on {known}, but"
    if after.uniques_with_unlisted:
        return (
            f"{sizes} {after.uniques_with_unlisted:,} of {after.people:,} can still be "
            f"singled out with {name_columns(after.unlisted)}."
        )
    if after.unique_households:
        return (
            f"{sizes} {after.unique_households:,} of {after.households:,} households can be "
            "singled out by their members taken together."
        )
    if secrets := [*release._roles.identifying_secrets]:
        return f"{sizes} {name_columns(secrets)} may identify people directly."
    if after.uniques_by_rows:
        return f"{sizes} {after.uniques_by_rows:,} can be singled out by their number of rows."
    if after.homogeneous:
        return f"{sizes} a sensitive value is revealed for {after.homogeneous:,}."
    return (
        f"Everyone now hides among at least {after.k:,} people on {known}; "
        f"{release.before.uniques:,} stood alone before."
    )


def _remaining_risks(release: ReleaseFigures) -> list[str]:
    after, risks = release.after, []
    if after.uniques_with_unlisted > after.uniques:
        risks.append(
            f"{count_of(after.uniques_with_unlisted, 'person is', 'people are')} still unique "
            f"to anyone who also knows {list_names(after.unlisted, 100)}."
        )
    if secrets := [*release._roles.identifying_secrets]:
        risks.append(f"Values of {list_names(secrets, 100)} may identify people.")
    if after.unique_households:
        risks.append(
            f"{count_of(after.unique_households, 'household is', 'households are')} unique to "
            f"anyone who knows the members, since {list_names([after.household])} joins them."
        )
    if after.uniques_by_rows:
        risks.append(
            f"{count_of(after.uniques_by_rows, 'person is', 'people are')} unique by their "
            f"number of rows, which {list_names([after.person])} shows."
        )
    if after.homogeneous:
        risks.append(
            f"For {count_of(after.homogeneous, *PEOPLE)}, everyone in their class has the same "
            "sensitive value, so it is revealed."
        )
    return risks


def summarize_release(release: ReleaseFigures) -> Summary:
    before, after = release.before, release.after
    facts = {
        "Guarantee, checked": release.guarantee,
        "Method": release.method + (", optimal" if release.optimal else ""),
        "Rows released": f"{after.rows:,} of {before.rows:,}",
        f"Loss ({release.measure})": release.loss,
        "People who are unique": f"{before.uniques:,} before, {after.uniques:,} after",
        "Average risk": f"{percent(before.marketer_risk)} before, "
        f"{percent(after.marketer_risk)} after",
    }
    if release.output == "typed":
        facts["Values"] = "typed: each class's mean, or one of its categories"
    if release.weights is not None:
        facts["Weights"] = f"{list_names([release.weights])}, averaged within each class"
    if release.household is not None:
        facts["Households unique by their make-up"] = (
            f"{before.unique_households:,} before, {after.unique_households:,} after"
        )
    if release.variance_lost is not None:
        facts["Variance lost"] = percent(release.variance_lost / 100)
    by_column = release._by_column().round(3)
    tables = {
        "What each column lost, from 0 to 1": by_column.rename(
            columns={"shift": "shift in distribution"}
        ).rename(columns=str.capitalize)
    }
    advice = ['Save the rows with `.save("release.csv")`; `.methods` describes them for a paper.']
    if release.output == "typed":
        advice.append("See whether your analysis survives, with `df.priv.compare(release)`.")
    elif release.method in ("mondrian", "lattice") and release.loss_by_column.any():
        advice.append(
            'Ranges and sets are text. For regressions and models, `output="typed"` keeps every '
            "column's type. Share one or the other, not both."
        )
    if len(hit := release._hardest_hit()):
        tables["The group that lost most rows, by column"] = hit.assign(
            share=hit["share"].map(percent)
        ).rename(columns=str.capitalize)
        advice.append("Suppression falls unevenly: `.lost_rows` names the groups.")
    if after.uniques_with_unlisted > after.uniques:
        them = inflect(len(after.unlisted), "it", "them")
        advice.append(f"If others may know {list_names(after.unlisted)}, add {them} to `qi=`.")
    if after.unique_households:
        advice.append(
            f"Unless the recipient needs households, drop {list_names([after.household])} and "
            "leave `household=` out."
        )
    if after.homogeneous:
        advice.append("`l=2` keeps a class from revealing a sensitive value.")
    risks = _remaining_risks(release)
    exposed = True if after.k == 1 else None if risks else False
    notices = [*risks, *release.notices]
    return Summary("Release", _headline(release), exposed, facts, tables, advice, notices)


def methods_paragraph(release: ReleaseFigures) -> str:
    """Describe the release for a paper's methods section."""
    before, guarantee = release.before, release._guarantee
    withheld = release._roles.withheld
    how = ("optimal " if release.optimal else "") + release._how
    people = f"{inflect(release.k, 'person', 'different people')} (by {before.person!r})"
    unit = inflect(release.k, "row", "rows") if before.person is None else people
    sentences = [
        f"The table of {count_of(before.rows, 'row')} was made {release.guarantee} with privnb "
        f"{__version__}, by {how}.",
        f"Each combination of the released {list_names(before.qi, 100)} is shared by at least "
        f"{release.k} {unit} (Sweeney 2002).",
        *release._changes,
    ]
    if guarantee.reads_values:
        limits = {"Machanavajjhala et al. 2007": guarantee.l, "Li et al. 2007": guarantee.t}
        papers = [paper for paper, limit in limits.items() if limit is not None]
        sentences.append(
            f"The limits on sensitive values apply to {list_names(before.sensitive, 100)} "
            f"({'; '.join(papers)})."
        )
    direct = {*release._roles.identifiers, before.person}
    if identifiers := [name for name in release.dropped if name in direct]:
        sentences.append(f"Identifiers ({list_names(identifiers, 100)}) were removed.")
    if others := [name for name in release.dropped if name not in {*direct, *withheld}]:
        sentences.append(
            f"{list_names(others, 100)}, which could show a stratum or a household, "
            f"{inflect(len(others), 'was', 'were')} left out."
        )
    if withheld:
        sentences.append(
            f"{list_names(withheld, 100)}, which others may know, "
            f"{inflect(len(withheld), 'was', 'were')} left out."
        )
    if unchanged := [*before.sensitive, *before.unlisted]:
        sentences.append(f"Values of {list_names(unchanged, 100)} were not altered.")
    left_out = before.rows - release.after.rows
    sentences.append(
        f"Suppression removed {count_of(left_out, 'row')} ({percent(left_out / before.rows)}), "
        "and the rest were shuffled."
        if left_out
        else "No row was suppressed, and the rows were shuffled."
    )
    figure = f"{release.loss:,}" if release.measure == "discernibility" else f"{release.loss:.4f}"
    sentences.append(f"Information loss ({_LOSS_NAMES[release.measure]}) was {figure}.")
    sentences.append(
        "The risk that remains of re-identification by the generalised columns is at most "
        f"{percent(release.after.prosecutor_risk)}."
    )
    return " ".join([*sentences, *_remaining_risks(release), _NOT_COVERED])
