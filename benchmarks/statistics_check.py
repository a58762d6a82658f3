"""Check by simulation that intervals cover, and that equal systems are rarely separated.

    python benchmarks/statistics_check.py [--trials N]

Songs are drawn from a pool of word counts and error rates: those of the JamendoLyrics text against
Jam-ALT where HARNESS_REFERENCE_DATA is set, and synthetic ones otherwise. A simulated system's rate
on a song mixes the song's own rate with rates drawn for the system and for the run, so its
expected corpus score is known exactly.
"""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.evaluation import score_predictions
from harness.metrics import Floats, rate
from harness.ranking.samples import Sample, sample_of, scorer_of
from harness.ranking.significance import ALPHA, paired_difference, ranks
from harness.statistics import studentised_interval

_WER = scorer_of(rate("wer", "WER", "errors", "words"), ("errors", "words"))
_WORSE = 1.5


@dataclass(frozen=True)
class Pool:
    name: str
    words: Floats
    rates: Floats


@dataclass(frozen=True)
class Scenario:
    name: str
    runs: tuple[int, int] = (1, 1)
    of_system: float = 0.5
    """The share of a song's rate that is drawn for the system."""
    of_run: float = 0.0
    """The share that is drawn anew in each run, as with sampled decoding."""
    run_sd: float = 0.0
    """The relative spread of whole runs, as with training from several seeds."""
    worse_varies_more: bool = False
    errors: float | None = None
    """How many a system makes on all songs, if not as many as the pool's rates give."""


SCENARIOS = (
    Scenario("One run each"),
    Scenario("One run each, about 5 errors in all", errors=5),
    Scenario("1 run against 5, songs vary", (1, 5), 0.2, 0.3),
    Scenario("1 run against 5, whole runs vary too", (1, 5), 0.2, 0.1, 0.1),
    Scenario("5 runs against 5", (5, 5), 0.2, 0.2, 0.1),
)
HARD_CASES = (
    Scenario("1 run against 5, the single run varies more", (1, 5), 0.2, 0.1, 0.1, True),
    Scenario("1 run against 2, whole runs vary too", (1, 2), 0.2, 0.1, 0.1),
    Scenario("One run each, though whole runs vary", (1, 1), 0.2, 0.1, 0.1),
)


def synthetic_pool() -> Pool:
    random = np.random.default_rng(0)
    return Pool("synthetic", random.integers(100, 600, 79) * 1.0, random.gamma(1.3, 0.085, 79))


def real_pool(data: Path) -> Pool:
    outputs = data / "jam-alt-outputs" / "jamendolyrics"
    scored = score_predictions("jam-alt", outputs, data / "jam-alt", "error", {})
    wer, sums = scored.task.metrics[0], scored.counts.named(scored.counts.values[0])
    assert wer.size
    return Pool("Jam-ALT", wer.size(sums), wer.value(sums) / 100)


class Simulation:
    def __init__(self, pool: Pool, scenario: Scenario, groups: int) -> None:
        self.pool, self.scenario, self.groups = pool, scenario, groups
        self.random = np.random.default_rng(groups)
        shared = np.average(pool.rates, weights=pool.words)
        drawn = scenario.of_system + scenario.of_run
        expected = float((1 - drawn) * shared + drawn * pool.rates.mean())
        usual_errors = groups * float(pool.words.mean()) * expected
        self.scale = (scenario.errors or usual_errors) / usual_errors
        self.truth = 100 * self.scale * expected

    def systems(self, runs: tuple[int, ...], factors: tuple[float, ...]) -> list[Sample]:
        """Systems on one draw of songs, each with `factor` times the true error rate."""
        songs = self.random.integers(len(self.pool.words), size=self.groups)
        return [self._system(songs, *system) for system in zip(runs, factors, strict=True)]

    def _system(self, songs: np.ndarray, runs: int, factor: float) -> Sample:
        pool, scenario, random = self.pool, self.scenario, self.random
        rates = (1 - scenario.of_system - scenario.of_run) * pool.rates[songs]
        rates = rates + scenario.of_system * random.choice(pool.rates, self.groups)
        rates = rates + scenario.of_run * random.choice(pool.rates, (runs, self.groups))
        run_sd = scenario.run_sd * (factor if scenario.worse_varies_more else 1)
        rates *= self.scale * (factor + run_sd * random.normal(size=(runs, 1)))
        errors = random.poisson(rates * pool.words[songs])
        by_group = np.stack(np.broadcast_arrays(errors, pool.words[songs]), axis=-1)
        return sample_of(_WER, by_group)

    def false_separations(self, trials: int, entries: int = 2) -> float:
        """How often any of some equal systems gets a rank other than 1."""
        runs = (self.scenario.runs * entries)[:entries]
        found = (ranks(self.systems(runs, (1,) * entries), False) for _ in range(trials))
        return float(np.mean([(own > 1).any() for own in found]))

    def difference_coverage_and_power(self, trials: int) -> tuple[float, float]:
        pairs = (self.systems(self.scenario.runs, (_WORSE, 1)) for _ in range(trials))
        found = [difference for pair in pairs if (difference := paired_difference(*pair))]
        coverage = _coverage(
            [difference.interval for difference in found], self.truth * (_WORSE - 1)
        )
        return coverage, float(np.mean([difference.p < ALPHA for difference in found]))

    def score_coverage(self, trials: int) -> float:
        samples = (self.systems((1,), (1,))[0] for _ in range(trials))
        intervals = [studentised_interval(s.estimate, np.asarray(s.residuals)) for s in samples]
        return _coverage(intervals, self.truth)


def _coverage(intervals: list[tuple[float, float] | None], truth: float) -> float:
    """Among the intervals that would be shown."""
    hits = [low <= truth <= high for low, high in filter(None, intervals)]
    return float(np.mean(hits)) if hits else np.nan


def _percent(share: float) -> str:
    return "–" if np.isnan(share) else f"{100 * share:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=4000)
    trials = parser.parse_args().trials
    data = os.environ.get("HARNESS_REFERENCE_DATA")
    pool = real_pool(Path(data)) if data else synthetic_pool()
    print(f"{pool.name} songs, {trials:,} trials for each figure, in percent.\n")
    print("| Case | Songs | Equal systems separated | Difference covered | Power |")
    print("|---|---:|---:|---:|---:|")
    for scenario in (*SCENARIOS, *HARD_CASES):
        for groups in (8, 20, 79):
            simulation = Simulation(pool, scenario, groups)
            shares = [simulation.false_separations(trials)]
            shares += simulation.difference_coverage_and_power(trials)
            print(f"| {scenario.name} | {groups} | {' | '.join(map(_percent, shares))} |")
    print("\n| Songs | One system's score covered | Any of 12 equal systems ranked below 1 |")
    print("|---:|---:|---:|")
    for groups in (20, 79):
        alone = Simulation(pool, Scenario("The pool itself", of_system=0), groups)
        board = Simulation(pool, SCENARIOS[2], groups)
        shares = [alone.score_coverage(trials), board.false_separations(trials, entries=12)]
        print(f"| {groups} | {' | '.join(map(_percent, shares))} |")


if __name__ == "__main__":
    main()
