import random
from copy import deepcopy
from decimal import Decimal

import pytest

from tests.support.toolbox import build
from tools.mistakes import ConfigError
from tools.rules import Expression

OWNED = "!(result[?owner != user.telegram_id])"
RETURNABLE = "!(preview.items[?id == args.item_id && final_sale])"


def holds(rule, **facts):
    return Expression(rule).holds({"user": {"telegram_id": 7}, "args": {"item_id": 1}} | facts)


@pytest.mark.parametrize(
    ("rule", "rows", "passes"),
    [
        (OWNED, [{"owner": 7}, {"owner": "7"}], True),
        (OWNED, [], True),
        (OWNED, [{"owner": 7}, {"owner": 8}], False),
        (OWNED, [{"owner": 7}, {}], False),
        (OWNED, [None], False),
        ("result[?owner == user.telegram_id]", [{}, {"owner": 7}], True),
        ("length(result[?owner == user.telegram_id]) > `0`", [{}, {"owner": 7}], True),
        ("result[?owner == user.telegram_id] != `[]`", [{}, {"owner": 7}], True),
        ("contains(result[*].owner, user.telegram_id)", [{}, {"owner": 7}], True),
        ("result[?@.user.id == user.telegram_id]", [{"user": {"id": 7}}], True),
        ("result[?tags[?@ == args.item_id]]", [{"tags": [2, 1]}], True),
        ("!(result[?refunded != `null`])", [{"refunded": None}, {}], True),
        ("result[?owner != user.telegram_id] | [0] == `null`", [{}], False),
        ("sum(result[].total) < `10`", [{"total": 1}, {}], False),
        ("not_null(result[0].total, `0`) < `10`", [{}], False),
        ("(result[0].owner || user.telegram_id) == user.telegram_id", [{}], False),
        ('merge(`{"total": 0}`, result[0]).total < `10`', [{"id": 1}], False),
        ('merge(`{"total": 0}`, result[0]).total < `10`', [{"total": 1}], True),
        ("sum(values(result[0])) < `10`", [{"a": 1, "b": None}], False),
        ("!(result[0].* | [?owner != user.telegram_id])", [{"a": {"owner": 7}, "b": {}}], False),
        ("sum(result[].total) == `0.3`", [{"total": 0.1}, {"total": Decimal("0.2")}], True),
        ("max_by(result, &total).total == `19.99`", [{"total": 1}, {"total": Decimal("19.99")}], True),
        ("result[0] > `1e200`", [10**250], True),
    ],
)
def test_a_rule_passes_only_on_what_is_there(rule, rows, passes):
    assert holds(rule, result=rows) is passes


@pytest.mark.parametrize(
    ("item", "passes"),
    [({"id": 1, "final_sale": False}, True), ({"id": 1, "final_sale": True}, False), ({"id": 1}, False)],
)
def test_a_filter_reads_the_arguments(item, passes):
    assert holds(RETURNABLE, preview={"items": [{"id": 2}, item]}) is passes


def test_select_takes_exact_numbers_for_numbers():
    rows = [{"n": Decimal("1.234567890123456789")}, {"n": 0.5}]
    found = Expression("[sum([].n), [?n > `1`].n, sort_by(@, &n)[0].n, type([0].n)]").search(rows)
    assert found == [Decimal("1.734567890123456789"), [rows[0]["n"]], 0.5, "number"]


def read(rule, folder):
    config = f"""
        [tools.t]
        kind = "http"
        effect = "read"
        description = "Look."
        url = "http://127.0.0.1/"
        require = [{{ that = "{rule}" }}]
    """
    return build(config, folder).tools["t"]


def test_an_identity_inside_a_filter_is_asked_for(tmp_path):
    assert read("result[?phone == user.phone && @.user.email]", tmp_path).identities == {"phone"}


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        ("result[?phone == user.phon]", 'did you mean "phone"'),
        ("result[?id == preview.id]", 'reads "preview"'),
        ("!(result[?user == 'bob'])", "write @.user"),
        ("result[?user.email == user.email]", "write @.user"),
        ("contains(result)", "takes 2"),
    ],
)
def test_names_inside_a_filter_are_checked_at_load(tmp_path, rule, problem):
    with pytest.raises(ConfigError, match=problem):
        read(rule, tmp_path)


GRAMMAR = {
    "test": "V == V; V != V; N < N; N >= N; N == N; V; R; L; L == L; L != `[]`; contains(L, V); !(T); !(T); "
    "(T) || (T); (T) && (T); (T) == `false`; starts_with(to_string(L), '[1'); result.one; !(R); !(L)",
    "value": "N; N; N; result.flag; result.one.a; (V || V); (V && V); not_null(V, V); (L)[0]; (R | [-1].b); "
    "max_by(R, &a).b; sort_by(R, &b)[0].a; {k: V}.k; merge({a: V}, result.one).a; type(V); to_string(V)",
    "number": "args.n; user.id; `1`; `2`; length(L); length(R); sum(L); max(L); min(L); avg(L); abs(N); to_number(V); "
    "(N + N); (N - N); N * N; (V / V); -N; 2; 0.5; round(N / 3, 1); worked",
    "list": "result.numbers; (R)[*].a; (R)[].tags[]; [V, V]; [L, V][]; (L)[1:]; (L)[?@ > args.n]; map(&a, R); "
    "sort(L); reverse(L); to_array(V); (R)[*].[a, b][]; map(&a * worked, R); (L | [:1])",
    "rows": "result.rows; result.rows; (R)[?F]; (R)[?F]; (R)[:2]; (R)[*].{a: b, b: a}; sort_by(R, &a)",
    "filter": "a == args.n; b != user.id; a < b; a + b > worked; a / b == args.n; "
    "flag; tags; contains(tags, args.n); !(F); (F) && (F); (F) || (F)",
}
SYMBOLS = dict(zip("TVNLRF", ([one.strip() for one in forms.split(";")] for forms in GRAMMAR.values()), strict=True))
LEAVES = {
    "T": "result.flag",
    "V": "result.one.a",
    "N": "args.n",
    "L": "result.numbers",
    "R": "result.rows",
    "F": "flag",
}


def some_rule(chance, symbol="T", depth=4):
    form = chance.choice(SYMBOLS[symbol]) if depth else LEAVES[symbol]
    return "".join(some_rule(chance, one, depth - 1) if one in SYMBOLS else one for one in form)


def some_facts(chance):
    def number():
        return chance.randrange(3)

    def numbers():
        return [number() for _ in range(number())]

    rows = [{"a": number(), "b": number(), "flag": not number(), "tags": numbers()} for _ in range(chance.randrange(4))]
    flag = chance.choice([True, False, "", "x"])
    result = {"rows": rows, "numbers": numbers(), "flag": flag, "one": {"a": number()}}
    return {"args": {"n": number()}, "user": {"id": number()}, "result": result}


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


class WithAValue:
    """A rule, and the entry of `values` that it knows as `worked`."""

    def __init__(self, rule, value):
        self.source, self.rule, self.value = (rule, value), Expression(rule), Expression(value)

    def holds(self, facts):
        return self.rule.holds(facts | {"worked": self.value.as_fact(facts)})


@pytest.mark.parametrize("rules", [300, pytest.param(1500, marks=pytest.mark.integration)])
def test_taking_a_value_away_never_turns_a_refusal_into_a_pass(rules):
    chance, refusals, passes = random.Random(1), 0, 0
    for _ in range(rules):
        rule, facts = (
            WithAValue(some_rule(chance), some_rule(chance, "V", 2).replace("worked", "1")),
            some_facts(chance),
        )
        for _ in range(2):  # the second time, something is missing already
            if rule.holds(facts):
                passes += 1
            else:
                refusals += 1
                for holder, key in places(less := deepcopy(facts)):
                    value, holder[key] = holder[key], None
                    assert not rule.holds(less), (rule.source, facts, less)
                    if isinstance(holder, dict):
                        del holder[key]
                        assert not rule.holds(less), (rule.source, facts, less)
                    holder[key] = value
            holder, key = chance.choice(list(places(facts)))
            holder[key] = None
    assert min(refusals, passes) > rules / 3
