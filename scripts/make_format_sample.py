"""Make the small project that later versions must open whole. Run it once for each new format version."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from qrsapp import Plan, Project
from qrsapp.core.ecg.simulation.cohort import write_cohort
from qrsapp.core.learn.classifiers import CLASSIFIERS
from qrsapp.core.project.queries.summary import describe_project
from qrsapp.core.project.storage.store import FORMAT_VERSION
from qrsapp.core.space.disease import Symptom, Template
from qrsapp.core.space.linearise import Knots
from qrsapp.core.space.space import Dimension, Space

TARGET = Path(__file__).parents[1] / "tests" / "data" / f"format-{FORMAT_VERSION}.qrsproj"


def fill(project: Project, paths: list[Path]) -> None:
    project.reviewer = "A reviewer"
    project.import_paths(paths)
    review = project.review(paths[0].stem)
    review.answer(review.ask() or 0, "V")
    project.relabel([3], "artefact")
    project.relabel([4], "S")
    project.undo()
    project.save_template(Template("Wide QRS", (Symptom("qrs_ms", low=120, soft=20, essential=True),)))
    bent = Dimension("qrs_ms", 2, "custom", Knots((60, 120, 200), (0, 0.8, 1)))
    project.save_space(Space("mine", (bent, Dimension("score:Wide QRS"), Dimension("rr_before_ms"))))
    project.recruit("boundary", 20)
    project.recruit("mine", 20, method="equidistant", space="mine", split="random")
    project.train("boundary")
    for kind in CLASSIFIERS:
        project.train("mine", kind)
    project.study(Plan(("random", "coverage"), (10,), seeds=1, reference=False))


if __name__ == "__main__":
    if TARGET.exists():
        raise SystemExit(f"{TARGET.name} exists. A released format's sample is never made again.")
    with TemporaryDirectory() as folder:
        with Project.create(Path(folder, TARGET.name)) as project:
            fill(project, write_cohort(Path(folder))[:2])
            facts = describe_project(project.state)
        shutil.copy(project.path, TARGET)
    del facts["spaces"]  # later versions may have more built in
    TARGET.with_suffix(".json").write_text(json.dumps(facts) + "\n", encoding="utf-8")
