"""The speed of maximum volume beside fpsample, on mitdb in 45 dimensions and on a million points in three."""

import fpsample
import numpy as np
from common import load_database, place, timed

from qrsapp import recruit


def many_dimensions(X: np.ndarray) -> None:
    ours, rows = timed(lambda: recruit(X, 1_000, method="max-volume"), 5)
    peer, theirs = timed(lambda: fpsample.fps_sampling(X, 1_000, start_idx=int(rows[0])))
    print(
        f"1,000 of {len(X):,} in {X.shape[1]} dimensions: {ours:.3f} s, fpsample {peer:.2f} s, "
        f"{peer / ours:.1f}x; {np.sum(rows == theirs):,} picks the same"
    )


def three_dimensions(name: str, X: np.ndarray) -> None:
    """The peer is timed at the best of three depths of its tree."""
    ours = timed(lambda: recruit(X, 5_000, method="max-volume"), 5)[0]
    peer = min(timed(lambda h=h: fpsample.bucket_fps_kdline_sampling(X, 5_000, h=h))[0] for h in (7, 9, 11))
    print(f"5,000 of 1,000,000 {name}: {ours:.3f} s, fpsample's buckets {peer:.3f} s, {peer / ours:.1f}x")


def main() -> None:
    database, rng = load_database("mitdb"), np.random.default_rng(0)
    full, paper = (
        place(database.cases, database.rows(), database.rows()[:1], space).X for space in ("full", "paper")
    )
    many_dimensions(np.ascontiguousarray(full[:, :45]))
    beats = rng.choice(paper, 1_000_000) + rng.normal(0, 0.002, (1_000_000, 3))
    three_dimensions("beats in the paper's space, resampled with noise", beats.astype(np.float32))
    three_dimensions("uniform points", rng.random((1_000_000, 3), np.float32))


if __name__ == "__main__":
    main()
