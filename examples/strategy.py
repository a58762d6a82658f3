"""A strategy of your own: of a few inked patches, the one where the model sees most notes.

harness run --task omr-layout --strategy examples/strategy.py --budget 8
"""


def choose(pool):
    inked = sorted(pool.candidates, key=lambda candidate: -candidate.ink)[:20]
    if pool.model is None:  # the first two patches are chosen before any training
        return inked[pool.random.integers(len(inked))]
    inked.sort(key=lambda candidate: candidate.page.id)
    notes = [found["notes"].mean() for found in pool.probabilities(inked)]
    return inked[notes.index(max(notes))]
