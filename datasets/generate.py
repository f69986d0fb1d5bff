"""Write the example files into a folder: python datasets/generate.py [FOLDER]."""

import csv
import itertools
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

NINETEEN_X = (2, 3, 3, 3, 5, 8, 8, 9, 10, 10, 10, 10, 11, 12, 12, 14, 14, 14, 15)
NINETEEN_Y = (2, 1, 4, 14, 3, 3, 6, 8, 4, 7, 10, 14, 13, 8, 15, 7, 9, 15, 8)


def shapes(rng: Generator) -> list[list[str]]:
    """A ring round a disc, two spiral arms, a wave and an arch, over background noise."""

    # Points of the plane are complex numbers here, which keeps the curves short.
    def disc(n: int, radius: float) -> np.ndarray:
        return radius * np.sqrt(rng.random(n)) * np.exp(2j * np.pi * rng.random(n))

    def stroke(curve: np.ndarray, half_width: float) -> np.ndarray:
        return curve + disc(len(curve), half_width)

    def arm(n: int) -> np.ndarray:
        angle = np.sqrt(np.linspace(1.3**2, 7.6**2, n))
        return 0.62 * angle * np.exp(1j * (angle + 1.6))

    along = np.linspace(0, 13.4, 540)
    parts = [
        stroke(4.2 + 9.6j + 3.6 * np.exp(2j * np.pi * np.linspace(0, 1, 680)), 0.5),
        4.2 + 9.6j + disc(240, 1.4),
        stroke(15.2 + 9.6j + arm(540), 0.42),
        stroke(15.2 + 9.6j - arm(540), 0.42),
        stroke(0.6 + 2.2j + along + 1.2j * np.sin(along * 0.94), 0.5),
        stroke(18.2 + 0.9j + 2.2 * np.exp(1j * np.pi * np.linspace(0, 1, 310)), 0.55),
        rng.uniform(-0.5, 21.5, 150) + 1j * rng.uniform(0, 14.8, 150),
    ]
    return [[f"{z.real:.3f}", f"{z.imag:.3f}"] for z in rng.permutation(np.concatenate(parts))]


def parcels(rng: Generator) -> list[list[str]]:
    """Three kinds of parcel. Distance has the largest numbers, yet the kinds overlap in it."""
    kinds = {  # count, then typical kilograms, centimetres and metres travelled
        "books": (60, (6, 30, 52_000)),
        "posters": (40, (1.2, 95, 60_000)),
        "tools": (20, (15, 70, 45_000)),
    }
    drawn = [
        (contents, *rng.normal(typical, (0.1 * typical[0], 4, 6000)))
        for contents, (count, typical) in kinds.items()
        for _ in range(count)
    ]
    shuffled = [drawn[i] for i in rng.permutation(len(drawn))]
    return [
        [f"p{number:03}", contents, f"{weight:.2f}", f"{length:.1f}", f"{distance:.0f}"]
        for number, (contents, weight, length, distance) in enumerate(shuffled, 1)
    ]


def customers(rng: Generator) -> list[list[str]]:
    """Three segments in mixed columns, with empty cells. The last two columns are noise."""
    segments = (  # count, age, yearly spend, visits, usual plan, first day since 2018
        (180, 26, 300, 14, "basic", 2100),
        (130, 44, 4000, 3, "business", 300),
        (90, 66, 900, 6, "family", 1200),
    )
    plans, rows = [segment[4] for segment in segments], []
    for count, age, spend, visits, plan, day in segments:
        for _ in range(count):
            cells = [
                f"{rng.normal(age, 4):.0f}",
                f"{rng.lognormal(np.log(spend), 0.35):.2f}",
                str(rng.poisson(visits)),
                plan if rng.random() < 0.8 else rng.choice(plans),
                str(np.datetime64("2018-01-01") + round(rng.normal(day, 150))),
                rng.choice(["yes", "no"]),
                rng.choice(["north", "east", "south", "west"]),
            ]
            rows.append(["" if rng.random() < 0.03 else cell for cell in cells])
    order = rng.permutation(len(rows))
    return [[f"c{number:03}", *rows[i]] for number, i in enumerate(order, 1)]


def network(rng: Generator) -> list[list[str]]:
    """Four groups, with many heavy edges inside them and a few light ones between."""
    group = np.repeat(range(4), (16, 12, 12, 8))
    edges = []
    for u, v in itertools.combinations(range(len(group)), 2):
        chance, lightest, heaviest = (0.55, 3, 9) if group[u] == group[v] else (0.02, 1, 2)
        if rng.random() < chance:
            weight = rng.integers(lightest, heaviest, endpoint=True)
            edges.append([f"n{u + 1:02}", f"n{v + 1:02}", str(weight)])
    return edges


def friends(rng: Generator) -> list[list[str]]:
    """Four circles of 60 members, who have many friends in the other circles too."""
    return [
        [f"m{u:03}", f"m{v:03}"]
        for u, v in itertools.combinations(range(240), 2)
        if rng.random() < (0.09 if u // 60 == v // 60 else 0.012)
    ]


def members(rng: Generator) -> list[list[str]]:
    """The circles of `friends` differ in age, hours and sport, but overlap in each."""
    circles = (28, 4, "running"), (28, 10, "rowing"), (50, 4, "tennis"), (50, 10, "cycling")
    sports = [circle[2] for circle in circles]
    return [
        [
            f"m{number:03}",
            f"{rng.normal(age, 6):.0f}",
            f"{abs(rng.normal(hours, 1.8)):.1f}",
            sport if rng.random() < 0.5 else rng.choice(sports),
        ]
        for number, (age, hours, sport) in enumerate(c for c in circles for _ in range(60))
    ]


def write(path: Path, rows: Iterable[Sequence[object]], delimiter: str = ",") -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, header, draw in (
        ("shapes.csv", ["x", "y"], shapes),
        ("parcels.csv", ["id", "contents", "weight_kg", "length_cm", "distance_m"], parcels),
        (
            "customers.csv",
            ["id", "age", "spend", "visits", "plan", "joined", "newsletter", "region"],
            customers,
        ),
        ("network.csv", ["source", "target", "weight"], network),
        ("friends.csv", ["source", "target"], friends),
        ("members.csv", ["id", "age", "hours", "sport"], members),
    ):
        write(folder / name, [header, *draw(np.random.default_rng(0))])
    write(folder / "nineteen.txt", zip(range(19), NINETEEN_X, NINETEEN_Y, strict=True), " ")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
