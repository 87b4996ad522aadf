"""`fit` refits the ranker into the package. `score` only reports, with whole tables left out."""

import argparse
import dataclasses
import json
from pathlib import Path

import data_agent.planning
from benchmarks.accuracy.fitting import fit, left_out, outcome, shares, written
from benchmarks.accuracy.layouts import layout_names
from benchmarks.accuracy.trials import run_trials
from data_agent.planning.rank import ranker


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("job", choices=["fit", "score"])
    parser.add_argument("--show", action="store_true", help="print each example that is not right at once")
    args = parser.parse_args()
    trials = run_trials(layout_names(), ranker())
    judged = left_out(trials)
    model = fit(trials, judged)
    for trial, confidence in judged if args.show else ():
        if (result := outcome(trial, confidence >= model.threshold)) != "right":
            print(f"{result} ({confidence:.2f}) {trial.layout}: {' >> '.join(trial.example.turns)}")
            print("   ", *trial.sentences[:1], *trial.example.labels[:1], sep="\n    ")
    scored = written(judged)
    figures = ", ".join(f"{name} {share:.1%}" for name, share in shares(scored, model.threshold).items())
    print(f"{len(scored)} written examples, tables left out, threshold {model.threshold}: {figures}")
    if args.job == "fit":
        path = Path(data_agent.planning.__file__).with_name("ranker.json")
        path.write_text(json.dumps(dataclasses.asdict(model), ensure_ascii=False, indent=0) + "\n", "utf-8")


if __name__ == "__main__":
    main()
