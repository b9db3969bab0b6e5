"""What the tests of every area share: the reference data, and one battery for every report."""

import base64
import dataclasses
import importlib.util
import json
import os
import re
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import privnb

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"


def require(present, reason):
    """Skip for want of something optional, except in the full run, where that is a failure."""
    if not present:
        (pytest.fail if os.environ.get("PRIVNB_REQUIRE_ALL") else pytest.skip)(reason)


def require_module(name):
    require(importlib.util.find_spec(name), f"{name} is not installed")


def shared_file(relative):
    path = SHARED / relative
    require(path.exists(), f"the reference file ../shared/{relative} is absent")
    return path


def expected(area):
    return json.loads(shared_file(f"expected/{area}.json").read_text())


def with_images_decoded(page):
    images = re.findall(r"data:image/svg\+xml;base64,([\w+/=]+)", page)
    return "\n".join([page, *(base64.b64decode(image).decode() for image in images)])


def check_report(report, tmp_path, secrets=()):
    """Every view works, is free of scripts, and shows none of the planted `secrets`."""
    assert isinstance(report, privnb.Report)
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(report, dataclasses.fields(report)[0].name, None)
    assert isinstance(report.to_frame(), pd.DataFrame)
    ax = Figure().subplots()
    assert report.plot(ax) is ax
    assert len(repr(report).splitlines()) <= 40

    report.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page.lower()
    views = [repr(report), json.dumps(report.to_dict(), allow_nan=False), with_images_decoded(page)]
    for secret in secrets:
        assert not any(str(secret) in view for view in views)


def choose(bench, **values):
    for name, value in values.items():
        bench.controls[name].value = value
