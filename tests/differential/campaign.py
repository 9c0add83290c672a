#!/usr/bin/env python3
"""Compares csmith programs with their async forms. Each verdict is appended to FOLDER/log.jsonl,
and a later run in the same folder goes on from there. Exits with 1 if any program disagreed."""
import argparse
import json
import shutil
import statistics
import sys
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from compare import CONFIGURATIONS, Tester
from generate import SIZES, Generator


class Campaign:
    def __init__(self, coaxcc, folder, size="small", first_seed=0):
        self.folder, self.log = folder, folder / "log.jsonl"
        folder.mkdir(parents=True, exist_ok=True)
        self.log.touch()
        self.records = [json.loads(line) for line in self.log.read_text().splitlines()]
        self.first_seed = first_seed
        self.generator = Generator(folder, size)
        self.tester = Tester(coaxcc, folder)

    def with_outcome(self, *outcomes):
        return [record for record in self.records if record["outcome"] in outcomes]

    def try_next_seed(self):
        seed = self.first_seed + len(self.records)
        configuration = CONFIGURATIONS[seed % len(CONFIGURATIONS)]
        program, size, lines = self.generator.generate(seed)
        verdict = self.tester.compare(program, configuration, seed)
        record = {"seed": seed, "configuration": " ".join(configuration), "bytes": size,
                  "lines": lines, **asdict(verdict)}
        if verdict.outcome == "disagreed":
            shutil.copy(self.tester.async_source, self.folder / f"disagreed-{seed}.c")
        with self.log.open("a") as log:
            print(json.dumps(record), file=log)
        self.records.append(record)

    def run(self, programs, seconds=float("inf")):
        deadline = time.monotonic() + seconds
        while (len(self.with_outcome("agreed", "disagreed")) < programs
               and time.monotonic() < deadline):
            self.try_next_seed()

    def summary(self):
        agreed = self.with_outcome("agreed")
        lines = [f"{name}: {dict(Counter(record[name] for record in records))}"
                 for name, records in (("outcome", self.records), ("configuration", agreed))]
        for name in ("bytes", "lines", "async_functions", "awaited_calls", "probes", "suspensions"):
            if values := [record[name] for record in agreed]:
                lines.append(f"{name}: {sum(values)} in all, from {min(values)} to {max(values)}, "
                             f"median {statistics.median_low(values)}")
        lines += [f"seed {record['seed']} disagreed under {record['configuration']}:\n"
                  f"{record['detail']}" for record in self.with_outcome("disagreed")]
        return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coaxcc", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--programs", type=int, default=5000,
                        help="stop when the log holds this many comparisons")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="or after this time")
    parser.add_argument("--size", choices=SIZES, default="small")
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    campaign = Campaign(args.coaxcc.resolve(), args.folder.resolve(), args.size, args.first_seed)
    campaign.run(args.programs, args.seconds)
    print(campaign.summary())
    return 1 if campaign.with_outcome("disagreed") else 0


if __name__ == "__main__":
    sys.exit(main())
