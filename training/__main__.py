"""The command that refits one model, reports on it, and writes its weights."""

import argparse
import importlib
import json
from dataclasses import asdict
from pathlib import Path

from training import fitting
from training.report import report

WEIGHTS = Path(__file__).parents[1] / "wiccap_scrapy" / "analysis" / "weights"


def main(arguments: list[str] | None = None) -> None:
    """Runs the command."""
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("name", help="the model, which is a module of training/")
    parser.add_argument("folders", nargs="+", type=Path, help="labelled pages, laid out as that module says")
    parser.add_argument("--output", type=Path, default=WEIGHTS, help="the folder that gets NAME.json")
    options = parser.parse_args(arguments)
    module = importlib.import_module(f"training.{options.name}")
    examples = [example for folder in options.folders for example in module.examples(folder)]
    if len({example.site for example in examples}) < 2:
        parser.error(f"the folders hold fewer than two sites, laid out as training/{options.name}.py says")
    penalty, signs = getattr(module, "PENALTY", fitting.PENALTY), getattr(module, "SIGNS", None)
    method = getattr(module, "FITTING", fitting)
    print(*report(examples, method.held_out(examples, penalty, signs)), sep="\n")
    path = options.output / f"{options.name}.json"
    path.write_text(json.dumps(asdict(method.fit(examples, penalty, signs)), indent=1) + "\n", "utf-8")
    print(f"Wrote {path}")


if __name__ == "__main__":
    main()
