"""When the atria and ventricles of a simulated patient fire, and the class of each beat.

The classes follow the MIT-BIH convention. Beats conducted in fibrillation, flutter or block are N, and so is
a junctional escape. Beats of an early atrial or junctional focus are S, alone or in a run of any length.
"""

from dataclasses import dataclass
from itertools import count
from math import exp, log, sin, tau
from random import Random

N, S, V, FUSION, PACED, UNDETERMINED = range(6)  # the codes of the clinical classes
SINUS, FIRST_ATRIAL_FOCUS = 0, 1  # shapes of the P wave
USUAL, BLOCKED_BRANCH, FIRST_VENTRICULAR_FOCUS = 0, 1, 2  # shapes of the QRS
FOCI = 3
PACED_SHAPE = FIRST_VENTRICULAR_FOCUS + FOCI


class Chance(Random):
    def happens(self, probability: float) -> bool:
        return self.random() < probability

    def scale(self, low: float, high: float) -> float:
        """Each order of magnitude is as likely as another."""
        return exp(self.uniform(log(low), log(high)))

    def about(self, value: float, spread: float) -> float:
        return value * exp(self.gauss(0, spread))


@dataclass(frozen=True)
class Focus:
    coupling: float  # s, at the resting rate
    follows: float  # how far the coupling follows the sinus cycle, 0..1
    scatter: float
    repeats: float  # the chance of a run
    run_beats: float
    run_cycle: float  # s
    run_scatter: float
    pr: float  # s, from the P wave's peak to the R wave's


class History:
    """What one patient's heart did. Times are in seconds."""

    def __init__(self) -> None:
        self.beats: list[tuple[float, int, int, float]] = []  # time, class, shape, that shape's share
        self.p_waves: list[tuple[float, int]] = []  # time, shape
        self.f_waves: list[tuple[float, float, float]] = []  # start, end, flutter cycle or 0 in fibrillation
        self.atrial_spikes: list[float] = []


class Heart(History):
    """The history of a random patient without a pacemaker."""

    def __init__(self, chance: Chance, beats: int) -> None:
        super().__init__()
        self._chance = c = chance
        self._now = self._last = 1.0  # the sinus node's clock, as timed at the ventricles; the last beat
        self._sick = c.happens(0.12)
        self._rest = c.scale(1.1, 2.2) if self._sick else c.scale(0.5, 1.3)
        self._pr = c.uniform(0.11, 0.2) if c.happens(0.85) else c.uniform(0.2, 0.34)
        self._breath = c.uniform(2.5, 7), min(c.about(0.022 * self._rest, 0.9), 0.16)
        self._jitter = c.scale(0.03, 0.15) if self._sick else c.scale(0.003, 0.045)
        self._drift, self._unrest = 0.0, c.scale(0.002, 0.02)
        self._trend, self._activity = 0.0, c.scale(0.0001, 0.0012)
        self._urge, self._surge, self._haste, self._surges = 0.0, 0.0, 0.1, c.scale(0.0005, 0.04)
        exerts = not self._sick and c.happens(0.25)
        self._peak = exerts * min(log(c.uniform(0.34, 0.58) / self._rest), 0)
        self._bouts, self._ramp = c.scale(0.0005, 0.008), c.scale(0.008, 0.06)
        self._effort = self._goal = c.happens(0.4) * self._peak
        self._atrial = [self._atrial_focus() for _ in range(c.randint(1, FOCI))]
        self._ventricular = [self._ventricular_focus() for _ in range(c.randint(1, FOCI))]
        self._atrial_rate = c.happens(0.7) * (c.scale(0.01, 1.5) if self._sick else c.scale(0.001, 0.5))
        self._ventricular_rate = c.happens(0.7) * c.scale(0.001, 0.3)
        self._reset = c.uniform(0.97, 1.25) + c.happens(0.25) * c.uniform(0, 0.35)
        self._aberrant_below = c.happens(0.3) * c.uniform(0.45, 0.75)  # of the cycle before
        self._pauses = c.happens(0.6 if self._sick else 0.15) * c.scale(0.002, 0.08)
        self._escape = c.uniform(1.05, 1.8) * self._rest if c.happens(0.25) else 10.0
        self._shape = USUAL
        self._live(beats)

    def _live(self, beats: int) -> None:
        c = self._chance
        troubles = {self._fibrillation: 0.22, self._flutter: 0.09, self._block: 0.08, self._tachycardia: 0.25}
        rhythms = [rhythm for rhythm, share in troubles.items() if c.happens(share)]
        burden = 1.0 if self._tachycardia not in rhythms and c.happens(0.3) else c.uniform(0.1, 0.7)
        branch_block, spell = c.happens(0.12) * c.uniform(0.1, 0.5), c.scale(15, 500)
        self._ventricular_cycle = c.scale(0.42, 1.15), c.uniform(0.12, 0.36)
        self._tachycardia_cycle = c.happens(0.7) * c.uniform(0.31, 0.52)
        self._flutter_cycle, self._flutter_ratio = c.uniform(0.17, 0.26), c.uniform(2.4, 4.5)
        spell = max(spell, 60) if self._fibrillation in rhythms else spell
        while len(self.beats) < beats:
            self._shape = BLOCKED_BRANCH if c.happens(branch_block) else USUAL
            rhythm = c.choice(rhythms) if rhythms and c.happens(burden) else self._sinus
            rhythm(min(len(self.beats) + 3 + round(c.expovariate(1 / spell)), beats))

    def _atrial_focus(self) -> Focus:
        c = self._chance
        coupling = c.uniform(0.45, 1.0) if self._sick else max(c.uniform(0.45, 0.9) * self._rest, 0.3)
        coupling = min(coupling, 0.9 * self._rest)
        cycle = min(max(c.about(0.93 * coupling, 0.12), 0.28), 0.85 * self._rest)
        repeats = c.uniform(0.3, 1) if c.happens(0.5 if self._sick else 0.15) else c.scale(0.005, 0.4)
        pr = (
            c.about(self._pr, c.scale(0.02, 0.3)) if c.happens(0.85) else c.uniform(-0.08, 0.07)
        )  # atrial, or junctional
        scatter = c.scale(0.01, 0.12)
        return Focus(coupling, c.random(), scatter, repeats, c.scale(1, 8), cycle, c.about(scatter, 0.5), pr)

    def _ventricular_focus(self) -> Focus:
        c = self._chance
        coupling = max(c.uniform(0.45, 0.97) * min(self._rest, 1.1), 0.3)
        cycle = c.uniform(0.3, 0.9 * min(self._rest, 1.1))
        return Focus(
            coupling, c.random(), c.scale(0.01, 0.12), c.scale(0.005, 0.3), c.scale(0.5, 8), cycle, 0.06, 0
        )

    def _cycle(self) -> float:
        """The next sinus cycle: breathing, slow drift, surges as on waking, and long bouts of exercise."""
        c = self._chance
        if c.happens(self._bouts):
            self._goal = self._peak - self._goal
        self._effort += self._ramp * (self._goal - self._effort)
        self._trend = 0.97 * self._trend + c.gauss(0, self._activity)
        self._drift = 0.994 * self._drift + self._trend + c.gauss(0, self._unrest)
        if c.happens(self._haste / 2 if self._urge else self._surges):
            self._urge, self._haste = 0.0 if self._urge else c.uniform(-0.4, 0.25), c.scale(0.02, 0.4)
        self._surge += (self._haste if self._urge < self._surge else 0.35) * (self._urge - self._surge)
        period, depth = self._breath
        breath = depth * sin(tau * self._now / period + 2 * sin(self._now / 11)) * exp(2 * self._surge)
        jitter = self._jitter * (2.5 if c.happens(0.05) else 1)
        change = c.gauss(self._drift + self._surge + breath, min(jitter, 0.15))
        return max(self._rest * exp(self._effort + change * exp(self._effort)), 0.33)  # effort steadies it

    def _beat(self, time: float, label: int, shape: int, share: float = 1.0) -> None:
        self._last = max(time, self._last + 0.24)
        self.beats.append((self._last, label, shape, share))

    def _conduct(self, time: float, label: int) -> None:
        """A short cycle after a long one may find a bundle branch refractory, which counts as S."""
        earlier = self._last - self.beats[-2][0] if len(self.beats) > 1 else 0
        if time - self._last < min(self._chance.about(self._aberrant_below, 0.1) * earlier, 0.55):
            self._beat(time, S, BLOCKED_BRANCH, self._chance.uniform(0.3, 1))
        else:
            self._beat(time, label, self._shape)

    def _coupled(self, focus: Focus, cycle: float) -> float:
        return self._chance.about(focus.coupling * (cycle / self._rest) ** focus.follows, focus.scatter)

    def _run_length(self, focus: Focus) -> int:
        return self._chance.happens(focus.repeats) * (1 + int(self._chance.expovariate(1 / focus.run_beats)))

    def _sinus(self, until: int) -> None:
        c = self._chance
        atrial, ventricular = c.about(self._atrial_rate, 0.8), c.about(self._ventricular_rate, 0.8)
        every = c.choice((1, 1, 2, 3))  # sinus beats between the early ones of a bigeminy or its kin
        habit, early, since = c.happens(0.35) * (1 - c.scale(0.002, 0.5)), None, 0
        while len(self.beats) < until:
            self._sinus_beat(self._cycle())
            since += 1
            if since != every or not early or not c.happens(habit):
                if not c.happens(min(atrial + ventricular, 0.9)):
                    continue
                early = c.choices((self._early_atrial, self._early_ventricular), (atrial, ventricular))[0]
            since = 0
            early()

    def _sinus_beat(self, cycle: float) -> None:
        c = self._chance
        if c.happens(self._pauses):  # exit block, arrest, or an early P wave that is not conducted
            if c.happens(0.4):
                self.p_waves.append((self._now + c.uniform(0.2, 0.35), FIRST_ATRIAL_FOCUS))
            cycle *= c.choice((2, c.uniform(1.3, 1.9), c.uniform(1.3, 3)))
        self._now += cycle
        escape = self._last + c.about(self._escape, 0.03)
        if escape < self._now:
            if self._now - escape < 0.2:
                self.p_waves.append((self._now - self._pr, SINUS))
            self._now = escape
        else:
            self.p_waves.append((self._now - c.about(self._pr, 0.02), SINUS))
        self._beat(self._now, N, self._shape)

    def _early_atrial(self) -> None:
        number = min(self._chance.randrange(len(self._atrial)) for _ in range(2))
        cycle, focus = self._cycle(), self._atrial[number]
        if (coupling := self._coupled(focus, cycle)) < 0.9 * cycle:
            self._atrial_run(number, coupling, self._run_length(focus), focus.run_cycle)

    def _tachycardia(self, until: int) -> None:
        """Sinus rhythm, one long run of an atrial focus, and sinus rhythm again."""
        c, focus, length = self._chance, self._atrial[0], until - len(self.beats)
        self._sinus(len(self.beats) + 3)
        cycle = min(c.about(self._tachycardia_cycle or focus.run_cycle, 0.05), 0.78 * self._cycle())
        self._atrial_run(0, min(focus.coupling, c.uniform(1, 1.3) * cycle), length, cycle)
        if c.happens(0.4):  # the sinus node takes over at a run, with no pause
            self._now, self._surge = self._last, c.uniform(-0.3, 0)
        self._sinus(len(self.beats) + 3)

    def _atrial_run(self, number: int, coupling: float, more: int, cycle: float) -> None:
        """An early beat and `more` after it. They reset the sinus node, and a run also suppresses it."""
        c, focus = self._chance, self._atrial[number]
        warming, drift = c.gauss(0.04, 0.08), 0.0
        for beat in range(more + 1):
            self._now = self._last + coupling
            self.p_waves.append((self._now - focus.pr, FIRST_ATRIAL_FOCUS + number))
            self._conduct(self._now, S)
            drift = 0.98 * drift + c.gauss(0, 0.008)
            coupling = c.about(
                cycle * exp(drift + warming * 0.7**beat), focus.run_scatter / min(1 + beat / 10, 3)
            )
            coupling *= c.uniform(1.1, 1.5) if c.happens(0.01) else 1
        recovery = c.about(self._reset, 0.05) + bool(more) * c.uniform(0, 0.6 if self._sick else 0.25)
        self._now = self._last + (recovery - 1) * self._rest * exp(self._effort)

    def _early_ventricular(self) -> None:
        """The sinus node keeps time, and its P waves are lost while the ventricles are refractory."""
        c = self._chance
        cycle = self._cycle()
        if not self._ventricular_run(cycle):
            return
        if c.happens(0.15):  # conducted backward, which resets the sinus node
            self._now = self._last + c.uniform(0, 0.2)
            return
        refractory = self._last + c.uniform(0.4, 0.6)
        while self._now + cycle < refractory:
            self._now += cycle
            self.p_waves.append((self._now - self._pr, SINUS))
        if self._now < self._last - 0.1:  # interpolated, so the next beat is conducted slowly
            self._now += c.uniform(0, 0.08)

    def _ventricular_run(self, cycle: float) -> bool:
        """False if the next conducted beat, due after `cycle`, comes first."""
        c = self._chance
        number = min(c.randrange(len(self._ventricular)) for _ in range(2))
        focus, shape = self._ventricular[number], FIRST_VENTRICULAR_FOCUS + number
        coupling = self._coupled(focus, cycle)
        if coupling > cycle:
            return False
        self._beat(self._last + coupling, V, shape, min(0.4 + (cycle - coupling) / 0.12, 1))  # late ones fuse
        for _ in range(self._run_length(focus)):
            self._beat(self._last + c.about(focus.run_cycle, focus.run_scatter), V, shape)
        return True

    def _fibrillation(self, until: int) -> None:
        c, start = self._chance, self._last
        mean, scatter = self._ventricular_cycle
        while len(self.beats) < until:
            cycle = 0.27 + c.about(mean * exp(self._drift) - 0.27, scatter * mean / (mean - 0.2))
            self._cycle()
            if c.happens(self._ventricular_rate) and self._ventricular_run(cycle):
                cycle += c.uniform(0, 0.3)
            self._conduct(self._last + min(cycle, 3), N)
        self.f_waves.append((start, self._last, 0))
        self._now = self._last + c.uniform(0, 0.5)

    def _flutter(self, until: int) -> None:
        """Every second to sixth flutter wave is conducted, steadily, by turns or at random."""
        c, start = self._chance, self._last
        wave, ratio = self._flutter_cycle, c.about(self._flutter_ratio, 0.15)
        varies, stays, slack = c.scale(0.35, 1.2), c.choice((0, 0, 0.5, 0.8)), c.scale(0.004, 0.05)
        turns, waves, step = c.happens(0.1), 0, 2
        for beat in count():
            if len(self.beats) >= until:
                break
            if turns and c.happens(0.85):
                step = 2 + 2 * (beat % 2)
            elif not c.happens(stays):
                step = min(max(round(c.gauss(ratio, varies)), 2), 6)
            waves += step
            self._beat(start + waves * wave + c.gauss(0.04 * (step == 2), slack), N, self._shape)
        self.f_waves.append((start, self._last, wave))
        self._now = self._last + c.uniform(0, 0.5)

    def _block(self, until: int) -> None:
        """Second-degree block: every so many P waves one is lost, with or without Wenckebach's delay."""
        c = self._chance
        group, delay = c.choice((1, 1, 1, 1, 3, 4, 8)), c.happens(0.5) * c.uniform(0.04, 0.16)
        while len(self.beats) < until:
            for beat in range(group if c.happens(0.8) else c.randint(1, 2 * group)):
                self._now += min(self._cycle(), 1.3)
                self.p_waves.append((self._now - self._pr, SINUS))
                self._beat(self._now + delay * (1 - 0.5**beat), N, self._shape)
            self._now += min(self._cycle(), 1.3)
            self.p_waves.append((self._now - self._pr, SINUS))
