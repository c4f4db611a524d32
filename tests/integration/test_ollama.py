"""Each adapter against a server that we did not write: a real Ollama, with a real model."""

import pytest

from tests.integration.ollama import serving_ollama
from tests.integration.test_vendure import after, patient, say
from tests.support.real_model import GRANITE, real_model

pytestmark = [pytest.mark.integration(downloads=True), pytest.mark.timeout(900)]

ORDER = "DD20250002"


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    with serving_ollama(tmp_path_factory.mktemp("ollama")) as url:
        yield url


def model_table(url, name, api="chat"):
    return f"""
        [model]
        api = "{api}"
        name = "{name}"
        base_url = "{url}/v1"
        max_output_tokens = 100
        silence_seconds = 300
        extra_body.temperature = 0
    """


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
async def test_a_lookup_and_a_write_with_its_tap(sqlite_world, ollama, api):
    world, clerk = sqlite_world, sqlite_world.clerk
    world.shop.orders[ORDER] = world.shop.orders["A1"]
    world.until = patient(world.until)
    await world.start(model_table(ollama, "granite", api))

    answer = await say(world, clerk, f"What is the status of order {ORDER}?")
    assert "pending" in answer.text.lower(), answer.text  # which only the shop knows
    card = await say(world, clerk, f"Cancel order {ORDER}.")
    assert card.buttons and ORDER in card.text and world.shop.writes == [], card.text

    await after(world, clerk, lambda: clerk.tap(card, "Confirm"))
    assert [(seen.method, seen.path) for seen in world.shop.writes] == [("DELETE", f"/orders/{ORDER}")]
    assert "✅" in card.text and not card.buttons
    assert await world.rows("SELECT error FROM requests WHERE error != '' OR input_tokens = 0") == []


@pytest.mark.parametrize(("name", "code", "words"), [("granite", 0, "called a test"), ("drops-tools", 1, "never sees")])
async def test_check_sees_whether_ollama_passes_the_tools_on(sqlite_world, ollama, name, code, words):
    sqlite_world.configure(model_table(ollama, name))
    ended, output, _ = await sqlite_world.command("check")
    assert ended == code and words in output, output


async def test_check_sees_a_template_that_drops_the_tools_in_llama_cpp(sqlite_world):
    turns = "{% for m in messages %}<|start_of_role|>{{ m.role }}<|end_of_role|>{{ m.content }}<|end_of_text|>\n"
    (sqlite_world.folder / "plain.jinja").write_text(turns + "{% endfor %}<|start_of_role|>assistant<|end_of_role|>")
    sqlite_world.configure(real_model(GRANITE).toml + 'chat_template = "plain.jinja"\n')
    code, output, _ = await sqlite_world.command("check")
    assert code == 1 and "never sees the tools" in output and "model.chat_template" in output, output
