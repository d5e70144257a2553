"""Which answers may have reached a learning set through accepted suggestions."""

import numpy as np

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Mask
from qrsapp.core.project.contents.labels import Labels


def taught(labels: Labels) -> Mask:
    """The cases that a reviewer answered before suggestions were last accepted. They can be no test cases.

    An answer shapes the suggestions of every record in its queue, so the acceptance need not be in its
    record.
    """
    layers = [layer for each in labels.layers.values() for layer in each]
    accepted = max((layer.time.max() for layer in layers if layer.origin == Origin.ACCEPTED), default=-1)
    measured, found = labels.measured, np.zeros(len(labels.measured), bool)
    positions = {record: at for at, record in enumerate(measured.record_ids.tolist())}
    for layer in (layer for layer in layers if layer.origin == Origin.CONFIRMED and accepted >= 0):
        span = measured.span(positions[layer.record])
        at = layer.positions(measured.number[span])
        found[span.start + at[(at >= 0) & (layer.time <= accepted)]] = True
    return found
