import pytest

from tests.support.toolbox import build, opened, run
from tests.support.web import serving
from tools.errors import Broke, Refused
from tools.mistakes import ConfigError

QUERY = 'query ($id: ID!) { order(id: $id, note: "{id} mutation }") {id} } # mutation'
MUTATION = "mutation ($id: ID!) { cancel(id: $id) { userErrors { message } } }"
READ = 'effect = "read"'
ERRORS = [{"message": "No."}]


def config(document, lines="", url="http://127.0.0.1"):
    return f"""
        [tools.it]
        kind = "http"
        description = "It."
        url = "{url}/graphql"
        graphql = '''{document}'''
        variables.id = "gid://shop/Order/{{id}}"
        parameters.id = {{}}
        {lines}
    """


async def test_the_document_is_sent_as_written_and_arguments_only_as_variables(tmp_path):
    answer = {"data": {"order": None}}
    async with serving(lambda seen: answer) as server, opened(config(QUERY, READ, server.url), tmp_path) as box:
        assert await run(box, "it", id='1") { x }') == answer
    assert server.seen[0].method == "POST"
    assert server.seen[0].json == {"query": QUERY, "variables": {"id": 'gid://shop/Order/1") { x }'}}


@pytest.mark.parametrize(
    ("document", "lines", "answer", "outcome"),
    [
        (QUERY, READ, {"data": {"order": None}, "errors": ERRORS}, Refused),
        (MUTATION, "", {"errors": ERRORS}, Refused),
        (MUTATION, "", {"data": None, "errors": ERRORS}, Broke),
        (MUTATION, 'error = "errors[0].message"', {"data": None, "errors": ERRORS}, Refused),
        (MUTATION, 'error = "data.cancel.fault"', {"data": {"cancel": None}, "errors": ERRORS}, Broke),
        (MUTATION, "", {"data": {"cancel": {"userErrors": ERRORS}}}, Refused),
        (MUTATION, "", {"data": {"a": {"userErrors": []}, "b": {"userErrors": ERRORS}}}, Broke),
    ],
)
async def test_errors_inside_a_200_are_never_a_success(tmp_path, document, lines, answer, outcome):
    async with serving(lambda seen: answer) as server, opened(config(document, lines, server.url), tmp_path) as box:
        with pytest.raises(outcome, match=r": No\.$"):
            await run(box, "it", id=1)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (MUTATION, "graphql is a mutation"),
        ("# query\nfragment F on Order { id }\n" + MUTATION, "graphql is a mutation"),
        ("{ a } mutation { b }", "exactly one"),
        ("subscription { a }", "exactly one"),
        ("query { a", "no partner"),
    ],
)
def test_a_read_is_one_query(tmp_path, document, message):
    with pytest.raises(ConfigError, match=message):
        build(config(document, READ), tmp_path)
