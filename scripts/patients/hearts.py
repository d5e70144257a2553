"""Simulated patients with a pacemaker, a sustained ventricular or junctional rhythm, or paroxysms."""

from math import exp

from patients.rhythm import FIRST_VENTRICULAR_FOCUS, PACED, PACED_SHAPE, SINUS, Chance, Heart, N, V

_FUSION_S = 0.07  # a conducted beat this close to a paced one fuses with it


class PacedHeart(Heart):
    """A patient whose pacemaker takes over always or in spells."""

    def _live(self, beats: int) -> None:
        c = self._chance
        self._lower = 60 / c.choices((50, 60, 70, c.uniform(45, 100)), (1, 3, 3, 4))[0]  # the escape interval
        self._wobble, self._sensor = c.scale(0.0005, 0.015), c.happens(0.25) * c.uniform(0.3, 1.5)
        self._ventricular_cycle = self._lower * c.uniform(0.7, 1.5), c.uniform(0.15, 0.36)
        self._ventricular_rate = min(self._ventricular_rate, 0.2)
        modes = self._in_block, self._in_fibrillation, self._on_demand, self._dual_chamber, self._atrial_only
        mode = c.choices(modes, (3, 3, 3, 3, 1.5))[0]
        self._rest = self._lower * c.uniform(0.85, 1.15) if mode == self._on_demand else self._rest
        burden, spell = 1.0 if c.happens(0.6) else c.uniform(0.2, 0.9), c.scale(10, 200)
        while len(self.beats) < beats:
            rhythm = mode if c.happens(burden) else self._sinus
            rhythm(min(len(self.beats) + 3 + round(c.expovariate(1 / spell)), beats))
            self._now = self._last

    def _interval(self) -> float:
        """The pacemaker's interval, which a sensor of activity may shorten and a tape's speed may blur."""
        return self._chance.about(self._lower * exp(-self._sensor * abs(self._drift)), self._wobble)

    def _interrupted(self, interval: float) -> bool:
        return self._chance.happens(self._ventricular_rate) and self._ventricular_run(interval)

    def _pace_unless(self, conducted: float) -> None:
        """The next beat: paced, conducted at that time, or both at once."""
        interval = self._interval()
        due = self._last + interval
        if self._interrupted(min(interval, conducted - self._last)):
            return
        if conducted < due - _FUSION_S / 2:
            self._beat(conducted, N, self._shape)
        else:
            self._beat(due, PACED, PACED_SHAPE, min(0.6 + (conducted - due) / (2 * _FUSION_S), 1))

    def _in_block(self, until: int) -> None:
        """Ventricular pacing in complete block: the P waves march through."""
        while len(self.beats) < until:
            self._pace_unless(self._last + 10)
            while self._now < self._last:
                self._now += self._cycle()
                self.p_waves.append((self._now - self._pr, SINUS))

    def _in_fibrillation(self, until: int) -> None:
        start, (mean, scatter) = self._last, self._ventricular_cycle
        while len(self.beats) < until:
            self._cycle()
            self._pace_unless(self._last + 0.27 + self._chance.about(mean - 0.27, 1.4 * scatter))
        self.f_waves.append((start, self._last, 0))

    def _on_demand(self, until: int) -> None:
        """Ventricular pacing that competes with the sinus node."""
        while len(self.beats) < until:
            while self._now < self._last + 0.45:
                self._now += self._cycle()
                self.p_waves.append((self._now - self._pr, SINUS))
            self._pace_unless(self._now)

    def _dual_chamber(self, until: int, ventricles: bool = True) -> None:
        """The atria are paced if they are slow, and the ventricles follow each P wave."""
        delay = self._chance.uniform(0.19, 0.28)
        while len(self.beats) < until:
            cycle, interval = self._cycle(), self._interval()
            self._interrupted(min(cycle, interval))
            time = self._last + min(cycle, interval)
            self.p_waves.append((time - delay, SINUS))
            if interval < cycle:
                self.atrial_spikes.append(time - delay - 0.05)
            self._beat(time, *((PACED, PACED_SHAPE) if ventricles else (N, self._shape)))

    def _atrial_only(self, until: int) -> None:
        """Atrial pacing. Its beats are conducted, and count as normal."""
        self._dual_chamber(until, ventricles=False)


class DisplacedHeart(Heart):
    """A patient whose sinus rhythm gives way to a ventricular or junctional rhythm, briefly or mostly."""

    def _live(self, beats: int) -> None:
        c = self._chance
        fast, slow = c.uniform(0.27, 0.52), c.uniform(0.55, 1.7)
        self._own = c.choices(((V, fast), (V, slow), (N, slow)), (4, 2, 3))[0]
        self._unsteady = c.scale(0.006, 0.05)
        burden, spell = c.uniform(0.15, 0.95), c.scale(10, 200)
        while len(self.beats) < beats:
            rhythm = self._own_rhythm if c.happens(burden) else self._sinus
            rhythm(min(len(self.beats) + 4 + round(c.expovariate(1 / spell)), beats))

    def _own_rhythm(self, until: int) -> None:
        c, (label, cycle) = self._chance, self._own
        shape = FIRST_VENTRICULAR_FOCUS if label == V else self._shape
        while len(self.beats) < until:
            self._beat(self._last + c.about(cycle * exp(self._drift / 2), self._unsteady), label, shape)
            while self._now < self._last:
                self._now += self._cycle()
                if label == V:
                    self.p_waves.append((self._now - self._pr, SINUS))
        self._now = self._last + c.uniform(0, 0.4)


class ParoxysmalHeart(DisplacedHeart):
    """Tachycardia-bradycardia syndrome: brief fibrillation or flutter, often then junctional escapes."""

    def _live(self, beats: int) -> None:
        c = self._chance
        self._own, self._unsteady = (N, c.uniform(0.8, 1.5)), c.scale(0.02, 0.15)
        self._ventricular_cycle = c.scale(0.4, 0.8), c.uniform(0.12, 0.3)
        self._flutter_cycle, self._flutter_ratio = c.uniform(0.17, 0.26), c.uniform(2.2, 3.5)
        spell, escapes = c.scale(6, 60), c.random()
        while len(self.beats) < beats:
            paroxysm = c.choice((self._fibrillation, self._fibrillation, self._flutter))
            for rhythm in (self._sinus, paroxysm, self._own_rhythm)[: 2 + c.happens(escapes)]:
                length = c.expovariate(1 / (8 if rhythm == self._own_rhythm else spell))
                rhythm(len(self.beats) + 3 + round(length))


def any_heart(chance: Chance, beats: int) -> Heart:
    """A random patient of any of the simulated kinds."""
    kinds = Heart, PacedHeart, DisplacedHeart, ParoxysmalHeart
    return chance.choices(kinds, (58, 25, 11, 6))[0](chance, beats)
