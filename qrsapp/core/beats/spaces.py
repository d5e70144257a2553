"""The built-in spaces for beats."""

from qrsapp.core.beats.parameters import PAPER_KEYS, RELATIVE, RHYTHM
from qrsapp.core.space.disease import built_in_templates
from qrsapp.core.space.space import SHAPE_KEYS, Dimension, Space


def built_in_spaces() -> dict[str, Space]:
    rhythm = [p.key for p in RHYTHM if p.key not in ("prematurity_pct", "resting_rate_bpm")]
    full = (
        *(Dimension(key, 0.3, "log") for key in PAPER_KEYS),
        *(Dimension(key, 0.35, "log") for key in rhythm),
        *(Dimension(p.key, 0.25, "standard" if "likeness" in p.key else "log") for p in RELATIVE),
        *(Dimension(key, 2.5, "shared") for key in SHAPE_KEYS[:16]),
    )
    spaces = (
        Space("paper", tuple(Dimension(key) for key in PAPER_KEYS)),
        Space("disease", tuple(Dimension(template.key) for template in built_in_templates())),
        Space("full", full),
    )
    return {space.name: space for space in spaces}
