"""The smallest useful translator: it reads every staff as if it had a treble clef and no key.

harness run --task omr-encoding --system examples/simple_system.py --set barlines=false
"""

from harness.tasks.omr_encoding.notation.agnostic import parse_symbol
from harness.tasks.omr_encoding.notation.kern import spell_pitch
from harness.tasks.omr_encoding.notation.pitch import TREBLE

DURATIONS = {"whole": 1, "half": 2, "quarter": 4, "sixteenth": 16}


def predict(item, barlines: bool = True):
    output = ["*clefG2"]
    for symbol in map(parse_symbol, item.agnostic.split()):
        if symbol.kind == "note":
            pitch = spell_pitch(TREBLE.step_at(symbol.position))
            output.append(f"{DURATIONS.get(symbol.shape, 8)}{pitch}")
        elif symbol.kind == "barline" and barlines:
            output.append("=")
    return " ".join(output)
