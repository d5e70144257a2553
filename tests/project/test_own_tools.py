import json

import numpy as np
import pandas as pd
import pytest

from qrsapp import InputError, Plan
from qrsapp.core.project.export.windows import Windows
from qrsapp.core.records import Recording


def embedding(project, rows):
    """Three numbers a beat, of which the first tells its class."""
    state = project.state
    values = (
        np.random.default_rng(0).normal(size=(len(rows), 3))
        + np.c_[9 * state.cases.label[rows], 0 * rows, 0 * rows]
    )
    return (
        np.array([r.name for r in state.records])[state.record_positions[rows]],
        state.samples[rows],
        values,
    )


@pytest.mark.parametrize("suffix", [".npz", ".csv", ".parquet"])
def test_own_features_join_the_beats_that_have_them(project, tmp_path, suffix):
    rows = np.random.default_rng(1).permutation(project.state.count)[: project.state.count // 2]
    record, sample, values = embedding(project, rows)
    frame, path = (
        pd.DataFrame(values, columns=list("123")).assign(record=record, sample=sample),
        tmp_path / f"net{suffix}",
    )
    if suffix == ".npz":
        np.savez(path, record=record, sample=sample, X=values, y=values[:, 0])
    else:
        frame.to_csv(path) if suffix == ".csv" else frame.to_parquet(path)
    assert project.import_paths([path]).features == ["net"]
    state = project.state
    assert state.spaces["net"].keys == ["net:1", "net:2", "net:3"]
    np.testing.assert_allclose(state.cases.column("net:2", rows), values[:, 1], rtol=1e-6)
    assert np.isnan(state.cases.column("net:2")).sum() == state.count - len(rows)


def test_a_space_of_own_features_takes_only_beats_with_values(project, tmp_path):
    rows = np.arange(0, project.state.count, 2)
    record, sample, values = embedding(project, rows)
    np.savez(tmp_path / "net.npz", record=record, sample=sample, X=values)
    project.import_features(tmp_path / "net.npz")
    chosen = project.recruit("own", 40, space="net")
    assert np.isin(project.state.rows_of(chosen.keys), rows).all()
    assert project.train("own").scores("known").macro_f1 > 90
    assert project.revise_set("own", 5).keys.size == 45
    assert project.study(Plan(("random",), (20,), seeds=1, spaces=("net",), reference=False)).runs
    assert (project.predict("own").classes[1::2] == "").all()
    assert project.export(tmp_path / "all.npz", space="net") == project.state.cases.measurable[rows].sum()
    with pytest.raises(InputError, match="uses the features"):
        project.remove("features", "net")
    np.savez(tmp_path / "other.npz", record=record, sample=sample, X=values + 1)
    with pytest.raises(InputError, match="differs from"):
        project.import_features(tmp_path / "other.npz", "net")
    project.import_features(tmp_path / "other.npz")
    project.remove("features", "other")
    assert "other" not in {*project.state.spaces, *project.state.features}


def test_features_that_fit_no_beats_are_refused_with_the_cause(project, tmp_path):
    record, sample, values = embedding(project, np.arange(50))
    for cause, arrays in {
        "match no case": {"record": record, "sample": sample + 1},
        "more than one row": {"record": record, "sample": sample[np.arange(50) // 2]},
        "does not have": {"record": "other", "sample": sample},
        "Python objects": {"record": record.astype(object), "sample": sample},
        "has no “sample”": {"record": record},
    }.items():
        np.savez(tmp_path / "f.npz", X=values, **arrays)
        with pytest.raises(InputError, match=cause):
            project.import_features(tmp_path / "f.npz")


@pytest.mark.parametrize(("fs", "rate"), [(360, 250), (128, 500), (1000, 100), (250, 250)])
def test_even_waveforms_keep_the_signal_and_do_not_alias(tmp_path, fs, rate):
    def wave(seconds):
        return np.sin(2 * np.pi * 10 * seconds)

    def source(start, stop, _):
        seconds = np.arange(start, stop) / fs
        return [wave(seconds) + (fs == 1000) * np.sin(2 * np.pi * 130 * seconds)]

    windows, samples = Windows(rate, (200, 400)), np.array([7 * fs + 3, 2, 3 * fs])
    waves, whole = windows.cut(Recording("r", tmp_path, (), fs, 10 * fs, ("I",), source), [0], samples)
    assert whole.tolist() == [True, False, True]
    expected = wave(samples[whole, None] / fs + windows.times_ms / 1000)
    assert waves.shape == (3, 1, round(0.6 * rate))
    np.testing.assert_allclose(
        waves[whole, 0], expected - np.median(expected, axis=1, keepdims=True), atol=0.01
    )


def test_a_set_goes_out_with_even_waveforms_of_the_chosen_leads(project, tmp_path):
    first = project.state.records[0]
    project.export(
        tmp_path / "s.npz", set="random", rate=first.fs, window=(500, 500), leads=[first.leads[1], "1"]
    )
    with np.load(tmp_path / "s.npz") as arrays:
        at, half = np.flatnonzero(arrays["waveform_whole"])[-1], int(first.fs) // 2
        sample = arrays["sample"][at]
        signal = project.recording(arrays["record"][at]).read(sample - half, sample + half, [1, 0])
        np.testing.assert_allclose(
            arrays["waveforms"][at], signal - np.median(signal, 1, keepdims=True), atol=1e-5
        )
    with pytest.raises(InputError, match="has no lead “V9”"):
        project.export(tmp_path / "t.npz", leads=["V9"])


def test_an_export_says_who_labelled_how_well_and_in_which_rhythm(project, tmp_path):
    project.reviewer = "<b>Kim</b>"
    project.mark_episode("sim01", 0, project.state.records[0].length, "AF")
    project.relabel([0, 1, 2], "V")
    audit = project.queue(reviewer="simulated", records=["sim01"]).audit(10, seed=0)
    while asked := audit.ask():
        audit.answer(*asked, "N")
    project.export(tmp_path / "one.csv", record="sim01")
    frame = pd.read_csv(tmp_path / "one.csv")
    assert {*frame.label_author} == {"atr", "<b>Kim</b>", "simulated"}
    assert frame.rhythm.mode().tolist() == ["AF"]
    manifest = json.loads((tmp_path / "one.csv.manifest.json").read_text())
    assert {
        x["author"]: x["labels"] for x in manifest["label_authors"]
    } == frame.label_author.value_counts().to_dict()
    assert manifest["audits"][0]["answers"] == 10
    assert ["<b>Kim</b>", "atr"] in [sorted(each["reviewers"]) for each in manifest["agreement"]]
    page = (tmp_path / "one.csv.datasheet.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;Kim" in page
    assert "<b>" not in page
    assert "10 blind answers" in page
