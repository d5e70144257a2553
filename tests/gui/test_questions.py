import numpy as np

from qrsapp.core.records import open_recording
from qrsapp.core.records.formats.wfdb_writing import write_annotations
from qrsapp.gui.shell.dialogs.question import QuestionDialog


def test_labels_that_miss_the_complexes_are_asked_about_once_for_a_folder(newcomer, lab):
    for name in ("sim01", "sim02"):
        recording = open_recording(lab / "records" / name)
        beats = recording.annotations.sample
        between = (beats[1:] + beats[:-1]) // 2
        write_annotations(
            recording.path.with_suffix(".atr"), between, np.full(len(between), "N"), recording.fs
        )
    newcomer.window.files.open([lab / "records" / f"sim0{number}.hea" for number in (1, 2)])
    newcomer.wait()
    dialog = newcomer.dialog(QuestionDialog)
    assert dialog.answer.key == "none"
    newcomer.click(dialog.ok)
    assert [record.detected for record in newcomer.workspace.state.records] == [True, True]
