import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from qrsapp import Project

os.environ |= {"QT_QPA_PLATFORM": "offscreen", "PYSIDE6_OPTION_LAZY": "0"}  # before pytest-qt imports Qt
if os.name == "nt":  # Qt's offscreen platform finds no fonts there. Wine's own folder of them is empty.
    folders = Path(os.environ["WINDIR"], "Fonts"), Path("Z:/usr/share/fonts/truetype/dejavu")
    os.environ.setdefault("QT_QPA_FONTDIR", str(next(each for each in folders if any(each.glob("*.ttf")))))
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail where a test would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings. Tests that need it skip unless QRSAPP_DATA names it."""
    if "QRSAPP_DATA" not in os.environ:
        pytest.skip("QRSAPP_DATA does not name a folder of real recordings")
    return Path(os.environ["QRSAPP_DATA"]).resolve()


@pytest.fixture(autouse=True)
def user_log(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_log_path", lambda _: tmp_path / "log")
    return tmp_path / "log" / "errors.log"


@pytest.fixture(scope="session")
def _lab(tmp_path_factory):
    from qrsapp.core.ecg.simulation.cohort import write_cohort

    folder = tmp_path_factory.mktemp("lab")
    (folder / "records").mkdir()
    with Project.create(folder / "lab.qrsproj") as project:
        assert not project.import_paths(write_cohort(folder / "records")).failed
        for method in ("random", "coverage"):
            project.recruit(method, 60, method=method)
            project.train(method)
    return folder


@pytest.fixture
def lab(_lab, tmp_path):
    """A folder of simulated `records`, and `lab.qrsproj` with two sets and their models."""
    return shutil.copytree(_lab, tmp_path / "lab")


@pytest.fixture
def project(lab):
    with Project.open(lab / "lab.qrsproj") as opened:
        yield opened


@pytest.fixture
def unlabelled(lab, tmp_path):
    """The header of a simulated record with normal and ventricular beats, and no annotation file."""
    with Project.open(lab / "lab.qrsproj") as opened:
        state = opened.state
    name = max(state.records, key=lambda r: np.sum(state.labels.own[state.span(r.name)] == "V")).name
    (tmp_path / "bare").mkdir()
    for suffix in (".dat", ".hea"):
        header = shutil.copy(lab / "records" / f"{name}{suffix}", tmp_path / "bare")
    return Path(header)


@pytest.fixture
def cancer(tmp_path):
    """scikit-learn's breast-cancer data as a CSV file."""
    from sklearn.datasets import load_breast_cancer

    bunch = load_breast_cancer(as_frame=True)
    bunch.data.assign(diagnosis=bunch.target_names[bunch.target]).to_csv(tmp_path / "cancer.csv", index=False)
    return tmp_path / "cancer.csv"
