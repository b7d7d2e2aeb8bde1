"""Simulates dating profiles with the same clusters as the book's simulated dataset."""

import numpy as np

PROFILE_COUNT = 1000


def simulate_profiles(rng: np.random.Generator) -> str:
    """Return tab-separated lines of miles, gaming, ice cream and class, as in the book's file."""
    third = PROFILE_COUNT // 3
    sixth = round(PROFILE_COUNT / 6)
    groups = [
        ("smallDoses", rng.normal(10_000, 5_000, third), rng.normal(3, 2.8, third)),
        ("largeDoses", rng.normal(35_000, 10_000, third), rng.normal(10, 2, third)),
        ("didntLike", rng.uniform(22_000, 60_000, sixth), rng.normal(3, 1.6, sixth)),
        ("didntLike", rng.normal(70_000, 6_000, sixth), rng.normal(10, 3.6, sixth)),
    ]
    lines = [
        f"{max(miles, 0):.0f}\t{max(gaming, 0):.2f}\t{rng.uniform(0, 1.7):.3f}\t{label}\n"
        for label, *columns in groups
        for miles, gaming in zip(*columns, strict=True)
    ]
    rng.shuffle(lines)
    return "".join(lines)
