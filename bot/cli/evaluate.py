"""`nodbot eval`."""

import tomllib
from argparse import Namespace
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from importlib.resources import files
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from bot.bootstrap import activate, deactivate
from bot.cli.operator import database_if_any, person_for
from bot.cli.terminal import CommandError, one_line, shortened, show
from bot.config.load import Config, load_config
from bot.evaluation.cases import Case, read_cases
from bot.evaluation.running import Outcome, play
from bot.models.protocol import ModelError
from bot.runtime.config import ActiveConfig, Person
from storage.database import Queries
from storage.users import User
from tools.mistakes import ConfigError, Mistake

_LINE = "{:4}  {:>7}  {:>9}  {:>10}  {:>7}  {}"


async def evaluate(arguments: Namespace) -> int:
    if not (arguments.cases or arguments.demo):
        raise CommandError("Name a file of cases, or try the sample shop's with `nodbot eval --demo`.")
    path = arguments.cases or Path(str(files("bot.demo") / "cases.toml"))
    with _mistakes_in(path):
        cases = dict(enumerate(read_cases(path)))
    if not (cases := {i: case for i, case in cases.items() if arguments.only.casefold() in case.title.casefold()}):
        raise CommandError(f'No case has "{arguments.only}" in its name.')
    async with AsyncExitStack() as stack:
        config = await _demo_config(arguments, stack) if arguments.demo else _own_config(arguments)
        config = await activate(config, simulate_writes=True)
        stack.push_async_callback(deactivate, config)
        with _mistakes_in(path):
            ready = await _with_people(config, cases)
        show(_LINE.format("", "Passed", "Tokens in", "Tokens out", "Seconds", "Case"))
        outcomes = [one for case, person in ready for one in await _run(config, case, person, arguments.repeat)]
    return _summarise(config, outcomes, arguments.threshold)


@contextmanager
def _mistakes_in(source: Path | str) -> Iterator[None]:
    """Reports mistakes under the name of `source`, not of the operator's config."""
    try:
        yield
    except ConfigError as error:
        raise CommandError("\n".join(f"{source}: {one}" for one in error.mistakes)) from None


def _own_config(arguments: Namespace) -> Config:
    if arguments.local:
        raise CommandError('--local goes with --demo. For your own config, set api = "local" under [model].')
    return load_config(arguments.config, overrides={"model": {"name": arguments.model}} if arguments.model else {})


async def _demo_config(arguments: Namespace, stack: AsyncExitStack) -> Config:
    from bot.demo import sample_weather, website
    from bot.demo.model_choice import choose_model, model_variables
    from bot.demo.shop import set_up_shop
    from bot.playground.loopback import serve

    variables = model_variables(arguments.config)
    with _mistakes_in("nodbot eval"):
        model = await choose_model(variables, arguments.model, local=arguments.local)
    if not model:
        raise CommandError(
            "This needs a model; set OPENAI_API_KEY, OPENAI_BASE_URL or ANTHROPIC_API_KEY, or add --local."
        )
    folder = Path(stack.enter_context(TemporaryDirectory(prefix="nodbot-")))
    path = set_up_shop(folder, await stack.enter_async_context(serve(website.application(folder))))
    url = await stack.enter_async_context(serve(sample_weather.application()))
    tools = tomllib.loads(path.read_text(encoding="utf-8"))["tools"]
    sampled = {name: tools[name] | {"url": url} for name in ("weather", "time")}
    return load_config(path, environment=variables, overrides={"model": model, "tools": sampled})


async def _with_people(config: ActiveConfig, cases: dict[int, Case]) -> list[tuple[Case, Person]]:
    """Pairs each case with its user, and checks them all before the first token is spent."""
    async with database_if_any(config) as database:
        people = {index: (case, await _person(config, database, case)) for index, case in cases.items()}
    found: list[Mistake] = []
    for index, (case, person) in people.items():
        offered = config.tools_for(person.roles, private=True).tools
        found += case.mistakes(f"cases[{index}]", offered, config.toolbox.tools)
    if found:
        raise ConfigError(*found)
    return list(people.values())


async def _person(config: ActiveConfig, database: Queries | None, case: Case) -> Person:
    if case.roles is None:
        return await person_for(config, database, case.user)
    return Person(User(case.user or 1), frozenset(case.roles))


async def _run(config: ActiveConfig, case: Case, person: Person, repeat: int) -> list[Outcome]:
    try:
        runs = [await play(config, case, person) for _ in range(repeat)]
    except ModelError as error:
        raise CommandError(str(error)) from None
    faults = [run.fault for run in runs if run.fault]
    figures = (
        f"{repeat - len(faults)}/{repeat}",
        f"{mean(run.input_tokens for run in runs):,.0f}",
        f"{mean(run.output_tokens for run in runs):,.0f}",
        f"{mean(run.seconds for run in runs):.1f}",
    )
    show(_LINE.format("FAIL" if faults else "pass", *figures, shortened(one_line(case.title), 80)))
    for fault in dict.fromkeys(faults):
        show(f"      {one_line(fault)}")
    return runs


def _summarise(config: Config, outcomes: list[Outcome], threshold: float) -> int:
    passed = sum(not one.fault for one in outcomes)
    rate = passed / len(outcomes)
    tokens = f"{sum(one.input_tokens for one in outcomes):,} in, {sum(one.output_tokens for one in outcomes):,} out"
    score = f"{passed} of {len(outcomes)} ({rate:.1%})"
    show(f"\n{config.settings.model.name} passed {score}; the threshold is {threshold:.1%}.")
    show(f"Tokens: {tokens}. Time: {sum(one.seconds for one in outcomes):.1f} s. No write was run.")
    return 0 if rate >= threshold - 1e-9 else 1
