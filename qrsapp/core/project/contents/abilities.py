"""What can be done with a project's cases, which depends on whether they are beats or rows of a table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Abilities:
    """Ask for the ability that is needed, as in `state.can.show_signal`."""

    show_signal: bool  # each case has its place in a recording
    edit_beats: bool  # cases can be added, moved and deleted
    read_rhythm: bool  # there are RR intervals, episodes and findings
    compare_shapes: bool  # each case has a waveform
    use_beat_classes: bool  # labels are WFDB symbols, which a scheme puts in classes; otherwise any name goes


RECORDINGS = Abilities(True, True, True, True, True)
TABLES = Abilities(False, False, False, False, False)
