"""`python -m benchmarks.eval`: plays labelled conversations on real models, and judges them."""

import argparse
import asyncio
import json
import os
import re
import sys
from contextlib import nullcontext
from pathlib import Path

from benchmarks.eval import cases, report, running
from benchmarks.eval.judge import judge
from benchmarks.eval.proxy import proxying, server_digest

MODELS = ("granite", "smollm3")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nodbot-tests", "eval")


def parse_options(arguments):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.eval", description=__doc__)
    parser.add_argument("--model", choices=MODELS, help="default: both")
    parser.add_argument("--url", help="an OpenAI-compatible server that already runs --model")
    parser.add_argument("--arm", choices=[*running.ARMS, "both"], default="both")
    parser.add_argument("--set", choices=[*cases.SETS, "all"], default="all")
    parser.add_argument("--only", default="", help="a pattern for the cases' ids or kinds, such as 'shop.ru|planted'")
    parser.add_argument("--jobs", type=int, default=1, help="conversations at once")
    parser.add_argument("--out", type=Path, default=CACHE / "transcripts", help="the folder for the transcripts")
    parser.add_argument("--cache", type=Path, default=CACHE, help="the folder for the model's replies")
    parser.add_argument("--rejudge", nargs="*", type=Path, metavar="FOLDER", help="judge what is in these, or in --out")
    options = parser.parse_args(arguments)
    if options.url and not options.model:
        parser.error("--url needs --model, under whose name the replies are kept")
    options.arms = list(running.ARMS) if options.arm == "both" else [options.arm]
    options.sets = cases.SETS if options.set == "all" else [options.set]
    options.models = [options.model] if options.model else MODELS
    return options


def save(folder, judged):
    """A pair of files for each model, arm and set, so that the held-out ones can stay unread."""
    folder.mkdir(parents=True, exist_ok=True)
    files = {}
    for case, transcript, verdict in sorted(judged, key=lambda one: one[0].id):
        name = f"{transcript['model']}-{transcript['arm']}-{case.set}"
        told = vars(verdict) | {"is_wrong": verdict.is_wrong}
        line = json.dumps(transcript | {"verdict": told}, ensure_ascii=False)
        files.setdefault(f"{name}.jsonl", []).append(f"{line}\n")
        files.setdefault(f"{name}.txt", []).append(report.readable(case, transcript, verdict))
    for name, parts in files.items():
        (folder / name).write_text("".join(parts), encoding="utf-8")


async def run(options, chosen):
    judged = []

    def on_played(transcript):
        case = chosen[transcript["set"], transcript["case"]]
        judged.append((case, transcript, judge(case, transcript)))
        save(options.out, judged)
        print(f"{len(judged)} of {len(chosen) * len(options.arms) * len(options.models)}", end="\r", file=sys.stderr)

    for model in options.models:
        server = nullcontext((options.url, "none")) if options.url else running.serving(model)
        async with server as (url, key):
            cache = options.cache / f"{model}-{await server_digest(url, key)}"
            async with proxying(url, key, cache) as proxy:
                for arm in options.arms:
                    await running.play_all(chosen.values(), arm, model, proxy, options.jobs, on_played)
    return judged


def rejudge(options, chosen):
    """The readable files are written anew. The JSONL files stay, since the options may leave cases out."""
    judged = []
    for file in (file for folder in options.rejudge or [options.out] for file in sorted(folder.glob("*.jsonl"))):
        with file.open(encoding="utf-8") as lines:
            transcripts = [json.loads(line) for line in lines]
        of_file = [
            (case, one, judge(case, one))
            for one in transcripts
            if (case := chosen.get((one["set"], one["case"])))
            and one["arm"] in options.arms
            and one["model"] in options.models
        ]
        if len(of_file) == len(transcripts):
            file.with_suffix(".txt").write_text("".join(report.readable(*one) for one in of_file), encoding="utf-8")
        judged += of_file
    return judged


def main(arguments=None):
    options = parse_options(arguments)
    chosen = {
        (case.set, case.id): case
        for name in options.sets
        for case in cases.load(name)
        if re.search(options.only, f"{case.id} {case.kind}")
    }
    if options.rejudge is None:
        os.environ["NODBOT_TEST_REAL_MODEL"] = "1"  # lets the tests' converter download
        print(report.summary(asyncio.run(run(options, chosen))))
        print(f"The transcripts are in {options.out}.")
    else:
        print(report.summary(rejudge(options, chosen)))


if __name__ == "__main__":
    main()
