"""A program that turns Humdrum on standard input into SVG, MEI and MIDI, as one JSON object.

Verovio is native code that can abort or hang on odd music, so it gets a process of its own.
"""

import contextlib
import json
import os
import sys

import verovio

_MOST_MEMORY = 2 << 30
_OPTIONS = {
    "inputFrom": "humdrum",
    "breaks": "none",
    "header": "none",
    "footer": "none",
    "scale": 42,
    "adjustPageHeight": True,
    "adjustPageWidth": True,
    "pageMarginLeft": 20,
    "pageMarginRight": 20,
    "pageMarginTop": 70,
    "pageMarginBottom": 30,
    "svgBoundingBoxes": True,
}
_MENSURAL_OPTIONS = {"spacingLinear": 0.2, "spacingNonLinear": 0.45}


def main() -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):  # not every system has the limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # native code may print
    humdrum, toolkit = sys.stdin.read(), verovio.toolkit()
    toolkit.setOptions(_OPTIONS | (_MENSURAL_OPTIONS if humdrum.startswith("**mens") else {}))
    if not toolkit.loadData(humdrum):
        sys.exit(1)
    made = {"svg": toolkit.renderToSVG(), "mei": toolkit.getMEI(), "midi": toolkit.renderToMIDI()}
    with answer:
        json.dump(made, answer)


if __name__ == "__main__":
    main()
