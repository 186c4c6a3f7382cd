"""Run the ONNX policy named on the command line, on the readings of standard input."""

import json
import sys

import numpy as np
import onnxruntime  # type: ignore[import-untyped]


def main(path: str) -> None:
    session = onnxruntime.InferenceSession(path)
    first = json.loads(session.get_modelmeta().custom_metadata_map["memory"])
    inputs = {"memory": np.array(first, dtype=np.float64)} if first else {}
    for line in sys.stdin:
        inputs["reading"] = np.array(line.split(), dtype=np.float64)
        action, ok = session.run(["action", "ok"], inputs)
        if first:
            (inputs["memory"],) = session.run(["next_memory"], inputs)
        print(int(not ok[0]), *action, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
