import numpy as np
import pandas as pd

from qrsapp.gui.common.actions import Act
from qrsapp.gui.shell.dialogs.apply_model import ApplyDialog
from qrsapp.gui.shell.dialogs.preview import PreviewDialog


def trigger(user, act):
    user.window.acts[act].trigger()
    user.wait()


def test_a_model_is_exported_added_and_applied(user, tmp_path):
    user.will_pick(tmp_path / "ward")
    trigger(user, Act.EXPORT_MODEL)
    user.will_pick(tmp_path / "ward.qrsmodel")
    trigger(user, Act.ADD_MODEL)
    dialog = user.dialog(ApplyDialog)
    user.choose(dialog.records, "sim01")
    user.click(dialog.ok)
    state = user.workspace.state
    assert user.workspace.model.imported
    assert ["ward" in {x.author for x in state.labels.layers[r.id]} for r in state.records[:2]] == [
        True,
        False,
    ]
    results = user.page(Act.PAGE_RESULTS)
    user.press("Right")
    assert results.untested.isVisible() and not user.bench.inspector.neighbours.isVisible()
    assert user.page(Act.PAGE_REVIEW).setup.plan().model == "ward"


def test_even_waveforms_go_out_and_features_come_back(user, tmp_path):
    def fill(dialog):
        dialog.kind.key, dialog.waveforms.key = ".npz", "even"
        dialog.rate.setValue(100)
        dialog.leads.setText("1, 2")

    user.will_answer("Export…", fill)
    user.will_pick(tmp_path / "few")
    trigger(user, Act.EXPORT_SET)
    with np.load(tmp_path / "few.npz") as arrays:
        assert arrays["waveforms"].shape == (60, 2, 80)
        own = {
            "record": arrays["record"],
            "sample": arrays["sample"],
            "peak": arrays["waveforms"].max(axis=(1, 2)),
        }
    pd.DataFrame(own).to_csv(tmp_path / "own.csv", index=False)
    user.will_pick(tmp_path / "own.csv")
    trigger(user, Act.ADD_FILES)
    assert "for 60 of" in user.dismiss()
    assert user.workspace.state.spaces["own"].keys == ["own:peak"]


def test_a_tables_gaps_wait_for_a_choice_and_a_revision_is_reported(newcomer, tmp_path):
    rows = [f"{40 + n},{'<3' if n == 2 else n / 2},{'FM'[n % 2]},{'ab'[n % 3 > 0]}\n" for n in range(20)]
    for number, last in enumerate(["", "99,1,F,a\n"]):
        (tmp_path / "t.csv").write_text("age,crp,sex,class\n" + "".join(rows) + last)
        newcomer.will_pick(tmp_path / "t.csv")
        trigger(newcomer, Act.ADD_FILES if number else Act.OPEN_FILES)
        dialog = newcomer.dialog(PreviewDialog)
        assert (dialog.ok.isEnabled(), dialog.table.uses["sex"].key) == (False, "categories")
        newcomer.choose(dialog.table.remedies["crp"], "drop-rows")
        assert "of which 1 will be dropped" in dialog.table.note.text()
        newcomer.click(dialog.ok)
        assert newcomer.workspace.state.count == 19 + number
    assert "has already: 19 of 20" in newcomer.dismiss()
    newcomer.press("R")
    asking = newcomer.bench.desk().asking
    assert [asking.values.cell(n, 0).text() for n in range(asking.values.rowCount())] == ["age", "crp", "sex"]
    assert asking.values.cell(2, 1).text() in ("F", "M")
    assert [each.text() for each in asking.answers.buttons.values()] == ["a (1)", "b (2)"]
