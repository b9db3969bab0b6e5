import subprocess
import sys

import pytest

import privnb
from privnb import trajectory
from tests.support import check_report, with_images_decoded
from tests.trajectory.samples import METHODS, frame, quiet

SECRETS = ["agent-", "45.01", "-29.9", "2024-03"]
REPORTS = {
    "audit": trajectory.audit,
    "coarse audit": lambda traces: trajectory.audit(traces, 1, slot="30D", cell=50_000),
    "auto": lambda traces: trajectory.link(traces, traces),
    "msq": lambda traces: trajectory.link(frame([("agent-x", 0, 1, 1)]), traces, "msq"),
    "fitted gm": lambda traces: trajectory.link(traces, traces, "gm", pairs={"agent-1": "agent-1"}),
    "compare": lambda traces: trajectory.compare(traces, traces),
    "utility": lambda traces: trajectory.utility(traces, trajectory.kanon(traces, 2)),
    "evaluate": lambda traces: trajectory.evaluate(
        traces, trajectory.perturb(traces, 1, keep_ids=True)
    ),
}


@pytest.fixture(scope="module")
def traces():
    city = privnb.datasets.city(20, 5, seed=1)
    return city.assign(user="agent-" + city["user"].astype(str))


@quiet
@pytest.mark.parametrize("name", REPORTS)
def test_no_report_shows_a_person(name, traces, tmp_path):
    report = REPORTS[name](traces)

    check_report(report, tmp_path, secrets=["agent-", "2024-03"])
    assert not any(secret in repr(report) + str(report.to_dict()) for secret in SECRETS)


def test_the_explorer_follows_its_controls_and_its_code_gives_the_same_result(traces):
    known = traces.copy()  # the name that the code line would otherwise give the attacker's table
    screen = trajectory.explore(known, cell=2000)
    opening = screen.output.value

    screen.controls["method"].value = "me"
    screen.controls["person"].value = 20

    names = {"privnb": privnb, "known": known}
    setup, attack = screen.code.splitlines()
    exec(setup, names)
    found = eval(attack, names).hit_precision(k=1)
    assert f"finds {found:.0%} of 20 known people. Person 20" in screen.output.value
    assert list(screen.controls["method"].options) == METHODS
    assert screen.output.value != opening and not screen.status.value
    assert "agent-" not in with_images_decoded(screen.output.value) + repr(screen) + screen.code


def test_importing_the_area_loads_nothing_heavy():
    heavy = "{'numba', 'scipy', 'matplotlib', 'ipywidgets', 'dask'}"
    code = f"import sys, privnb.trajectory; sys.exit(len({heavy} & set(sys.modules)))"

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
