"""What training `--method fallback --base svm` costs on one task, and on a tenth of it. Linux only.

python -m benchmarks.hybrid_cost DATA/classify/TASK
"""

import json
import resource
import sys
import time
from pathlib import Path

import clinrex
from clinrex.learning.hybrid.regexes import deciding_rules


class Timed(clinrex.Classifier):
    """Generates the regexes once more, alone, to time that step."""

    def _train_base(self, notes):
        start = time.process_time()
        deciding_rules(notes, None)
        self.regex_seconds = time.process_time() - start
        return super()._train_base(notes)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    task = Path(sys.argv[1])
    examples = clinrex.read_examples(task / "train.jsonl")
    classifier = Timed(json.loads((task / "task.json").read_bytes())["keywords"], "fallback", "svm")
    classifier.fit(examples[::20])  # So that imports are not timed.
    print("| Texts | Rules | Regexes, CPU s | All training, CPU s | Peak memory, MB |\n|---|---|---|---|---|")
    for part in examples[::10], examples:
        start = time.process_time()
        rules = classifier.fit(part).model_.rules
        seconds = time.process_time() - start - classifier.regex_seconds
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(f"| {len(part)} | {len(rules)} | {classifier.regex_seconds:.2f} | {seconds:.1f} | {peak} |")


if __name__ == "__main__":
    main()
