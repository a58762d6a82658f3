"""A system that learns which target symbol goes with each agnostic symbol under each clef.

harness run --task omr-encoding --system examples/learning_system.py --set fewest=3
"""

from collections import Counter, defaultdict

DECORATIONS = ("accidental", "dot", "digit", "slur", "bracket", "trill", "metersign")


def events(item):
    symbols = item.agnostic.split()
    return [(symbols[0], symbol) for symbol in symbols[1:] if not symbol.startswith(DECORATIONS)]


class System:
    def __init__(self, fewest: int = 1):
        self.fewest = fewest

    def fit(self, train, validation):
        seen = defaultdict(Counter)
        for item, reference in train:
            targets = [symbol for symbol in reference.split() if not symbol.startswith("*")]
            if len(targets) == len(inputs := events(item)):
                for event, target in zip(inputs, targets, strict=True):
                    seen[event][target] += 1
        self.table = {
            event: targets.most_common(1)[0][0]
            for event, targets in seen.items()
            if targets.total() >= self.fewest
        }

    def predict(self, item):
        return [self.table[event] for event in events(item) if event in self.table]
