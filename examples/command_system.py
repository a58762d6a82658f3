"""A system as a program of its own: it needs nothing of the harness, and could be in any language.

harness run --task omr-encoding --command "python3 examples/command_system.py {note}" --set note=8g
"""

import json
import sys

for line in sys.stdin:
    item = json.loads(line)
    symbols = [s for s in item["agnostic"].split() if s.startswith(("note", "verticalLine"))]
    output = [sys.argv[1] if symbol.startswith("note") else "=" for symbol in symbols]
    answer = {"id": item["id"], "run": item["run"], "prediction": " ".join(output)}
    print(json.dumps(answer), flush=True)
