"""The hashes are of the bytes that privnb wrote, and nothing else is shown as checked."""

import hashlib

import networkx as nx
import pytest

import privnb
from privnb import InputError, dossier
from tests.dossier.results import KEY, hospital, release_of, said, staff, text_of

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def statuses(page):
    return {file.name: file.status for file in page.files}


@pytest.fixture
def release():
    return release_of(staff())


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: release_of(staff()), "x.csv"),
        (lambda: staff().priv.crosstab("job"), "x.html"),
        (lambda: privnb.graph.anonymize(nx.cycle_graph(6), k=2), "x.graphml"),
        (lambda: hospital().anonymize(3, KEY), "x"),
    ],
)
def test_every_saved_file_is_listed_with_its_hash_and_no_folder(make, name, tmp_path):
    result = make()
    assert "no file is vouched for" in said(dossier(result), "Files")
    result.save(tmp_path / name)
    page = dossier(result)
    written = {
        path.relative_to(tmp_path).as_posix(): sha256(path)
        for path in tmp_path.rglob("*")
        if path.is_file()
    }
    assert {file.name: file.sha256 for file in page.files} == written
    assert all(digest in text_of(page) for digest in written.values())
    assert said(page, "Files").startswith("As privnb wrote")
    assert tmp_path.name not in page._repr_html_() + str(page.to_dict())


def test_a_file_that_changed_or_went_is_not_shown_as_checked(release, tmp_path):
    for name in ("a.csv", "b.csv", "c.csv"):
        release.save(tmp_path / name)
    digest = sha256(tmp_path / "a.csv")
    staff().to_csv(tmp_path / "a.csv")
    (tmp_path / "b.csv").unlink()
    release_of(staff(), k=2).save(tmp_path / "c.csv")
    page = dossier(release, tmp_path / "a.csv")
    assert statuses(page) == {"a.csv": "changed", "b.csv": "missing", "c.csv": "changed"}
    assert {file.sha256 for file in page.files} == {digest}
    assert "As privnb wrote" not in text_of(page)


def test_a_saved_report_is_not_taken_for_the_data(release, tmp_path):
    release.save(tmp_path / "report.html")
    page = dossier(release)
    assert "no file is vouched for" in said(page, "Files")
    assert "A report, and not the data" in text_of(page)


def test_a_named_file_is_vouched_for_only_if_privnb_wrote_those_bytes(release, tmp_path):
    release.save(tmp_path / "draft.csv")
    (tmp_path / "draft.csv").rename(tmp_path / "final.csv")
    staff().to_csv(tmp_path / "raw.csv")
    page = dossier(release, tmp_path / "final.csv", str(tmp_path / "raw.csv"))
    assert statuses(page) == {"final.csv": "as saved", "raw.csv": "named"}
    assert page.files[1].sha256 == sha256(tmp_path / "raw.csv")
    release.save(tmp_path / "again.csv")
    assert statuses(dossier(release, tmp_path))[f"{tmp_path.name}/again.csv"] == "as saved"
    with pytest.raises(InputError, match="purpose="):
        dossier(release, "For the health office")


def test_a_table_that_pandas_saved_is_recognised_unless_it_has_more_in_it(tmp_path):
    masked = staff().priv.pram("job")
    masked.to_csv(tmp_path / "a.csv", index=False)
    masked.to_csv(tmp_path / "b.csv")
    masked.index = staff()["name"]
    masked.to_csv(tmp_path / "c.csv")
    page = dossier(masked, *sorted(tmp_path.iterdir()))
    assert statuses(page) == {"a.csv": "exported", "b.csv": "exported", "c.csv": "named"}


def test_a_file_that_was_put_in_a_saved_folder_is_marked(tmp_path):
    release = hospital().anonymize(3, KEY)
    release.save(tmp_path / "out")
    staff().to_csv(tmp_path / "out" / "raw.csv")
    assert "not written or checked by privnb: “out/raw.csv”" in said(dossier(release), "Files")


def test_the_page_is_saved_whole_and_never_over_a_file_that_it_lists(tmp_path):
    counts = staff().priv.crosstab("job")
    counts.save(tmp_path / "counts.html")
    page = dossier(counts)
    page.save(tmp_path / "dossier.html")
    assert page.files[0].sha256 in (tmp_path / "dossier.html").read_text("utf-8")
    with pytest.raises(InputError, match="lists"):
        page.save(tmp_path / "counts.html")
    assert sha256(tmp_path / "counts.html") == page.files[0].sha256
    with pytest.raises(InputError, match="PDF"):
        page.save(tmp_path / "dossier.pdf")
