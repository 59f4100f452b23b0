"""Times the project beside its peers, in turns, and prints one table. Run it from the project's root.

Exits 1 if a workload misses its ratio, or if its check value disagrees with the fastest peer's.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from workloads import WORKLOADS

BENCH = ["cargo", "bench", "--quiet", "--bench", "workloads"]


def measure(command: list[str]) -> dict[str, float]:
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])


def compare(name: str, data: Path, rounds: int, peers_only: bool) -> bool:
    _, peers, tolerance, target = WORKLOADS[name]
    commands = {
        peer: [sys.executable, str(Path(__file__).with_name("workloads.py")), name, peer, str(data)] for peer in peers
    }
    if not peers_only:
        commands["efh"] = [*BENCH, "--", name, str(data)]
    runs = [{who: measure(command) for who, command in commands.items()} for _ in range(rounds)]
    best = {who: min((run[who] for run in runs), key=lambda r: r["seconds"]) for who in commands}
    print(f"{name:16}", *(f"{who} {r['seconds']:.3f} s (check {r['check']:.7g})  " for who, r in best.items()), end="")
    if peers_only:
        print(flush=True)
        return True
    ours, peer = best["efh"], min((best[p] for p in peers), key=lambda r: r["seconds"])
    ratio = peer["seconds"] / ours["seconds"]
    agrees = abs(ours["check"] - peer["check"]) <= tolerance * abs(peer["check"])
    print(f"{ratio:.1f}x of {target}x", "" if agrees else "CHECK DISAGREES", flush=True)
    return agrees and ratio >= target


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that README.md describes")
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=3, help="the best round of each side counts")
    parser.add_argument("--cores", type=int, help="confine every side to this many cores")
    parser.add_argument("--peers-only", action="store_true")
    args = parser.parse_args()
    if not args.peers_only:
        subprocess.run([*BENCH, "--no-run"], check=True)
    if args.cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.cores])
    short = [name for name in args.workloads if not compare(name, args.data.resolve(), args.rounds, args.peers_only)]
    print("short:", ", ".join(short) or "none")
    return bool(short)


if __name__ == "__main__":
    sys.exit(main())
