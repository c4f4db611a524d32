import asyncio

import huggingface_hub
import psutil
import pytest

from bot.models import local
from bot.models.gguf_files import HubFile, UnusableWeights, find_weights
from bot.models.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from bot.models.protocol import Failure, ModelError, ToolOffer
from bot.models.settings import ModelSettings
from tests.support.model_talk import ask, calls_of, failure_of
from tests.support.real_model import real_model
from tools.mistakes import ConfigError

FILES = ["README.md", "m-Q4_K_M.gguf", "m-UD-Q4_K_M.gguf", "mmproj-Q4_K_M.gguf", "m-Q8_0.gguf"]
PARTS = ["F16/m-F16-00001-of-00002.gguf", "F16/m-F16-00002-of-00002.gguf"]


def servers():
    running = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in running if "bot.models.local_server" in child.cmdline()]


def test_the_default_is_a_file_on_hugging_face(tmp_path):
    assert find_weights(ModelSettings(api="local").name, tmp_path).choice == "Q4_K_M"


@pytest.mark.parametrize(
    ("choice", "chosen"),
    [(None, ["m-Q4_K_M.gguf"]), ("q8_0", ["m-Q8_0.gguf"]), ("m-Q8_0.gguf", ["m-Q8_0.gguf"]), ("F16", PARTS)],
)
def test_one_model_is_chosen_from_a_repository(choice, chosen):
    assert HubFile("owner/m", choice).choose(FILES + PARTS) == chosen


def test_a_choice_that_matches_nothing_lists_what_there_is():
    with pytest.raises(UnusableWeights, match=r"m-Q8_0\.gguf"):
        HubFile("owner/m", "Q2_K").choose(FILES)


def test_a_model_is_downloaded_whole_and_then_needs_no_network(tmp_path, monkeypatch):
    snapshot, asked = tmp_path / "models--owner--m/snapshots/1", []

    def download(repository, name):
        (snapshot / name).parent.mkdir(parents=True, exist_ok=True)
        (snapshot / name).touch()
        return str(snapshot / name)

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setitem(vars(huggingface_hub), "list_repo_files", lambda name: asked.append(name) or FILES + PARTS)
    monkeypatch.setitem(vars(huggingface_hub), "hf_hub_download", download)
    download("owner/m", PARTS[1])  # an earlier download was interrupted
    assert [HubFile("owner/m", "F16").download() for _ in range(2)] == [snapshot / PARTS[0]] * 2
    assert asked == ["owner/m"]


@pytest.mark.parametrize(("name", "words"), [("models/gone.gguf", "cannot be read"), ("page.gguf", "not a GGUF file")])
async def test_a_wrong_file_is_a_mistake_in_the_config(connect, tmp_path, name, words):
    (tmp_path / "page.gguf").write_text("<html>")
    with pytest.raises(ConfigError, match=f"model.name .*{words}"):
        connect(api="local", name=name)


async def test_a_missing_extra_says_how_to_install_it(connect, monkeypatch):
    monkeypatch.setattr(local, "find_spec", lambda name: None)
    with pytest.raises(ConfigError, match=r'pip install (-e )?"\.\[local\]"'):
        connect(api="local")


async def test_a_broken_file_fails_the_start_and_leaves_no_process(connect, tmp_path):
    (tmp_path / "half.gguf").write_bytes(b"GGUF" + bytes(50))
    with pytest.raises(ModelError, match="could not be loaded"):
        await connect(api="local", name="half.gguf").check_key()
    assert servers() == []


@pytest.mark.integration(downloads=True)
async def test_a_real_model_calls_a_tool_and_answers_from_its_result(connect):
    model = connect(**real_model().settings)
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    tools, history, shown = [ToolOffer("get_time", "The time in a city.", schema)], [], []
    for city, time in [("Paris", "10:05"), ("Lima", "11:05"), ("Oslo", "12:05")]:  # so small a model needs examples
        call = ToolCall("example", "get_time", f'{{"city": "{city}"}}')
        history += [UserMessage(f"What time is it in {city}?"), AssistantMessage("", (call,))]
        history += [ToolResult(call.id, call.name, time), AssistantMessage(f"It is {time} in {city}.")]
    history.append(UserMessage("What time is it in Tokyo?"))

    asked = await ask(model, history, tools=tools)
    assert calls_of(asked) == [("get_time", {"city": "Tokyo"})]
    history += [asked.message, ToolResult(asked.message.calls[0].id, "get_time", "17:42")]
    answer = await ask(model, history, tools=tools, on_text=shown.append)
    assert "17:42" in answer.message.text and shown[-1] == answer.message.text
    assert answer.usage.cached >= asked.usage.input


@pytest.mark.integration(downloads=True)
async def test_a_real_server_reports_overflow_and_comes_back_after_a_crash(connect):
    model = connect(**real_model().settings | {"max_output_tokens": 3})
    assert (await failure_of(model, [UserMessage("word " * 5000)])).failure is Failure.OVERFLOW
    [crashed] = servers()
    crashed.kill()
    while model._process.returncode is None:
        await asyncio.sleep(0.01)
    reply = await ask(model, [UserMessage("Tell me a long story.")], tools=())
    assert reply.message.text and reply.cut_short
    await model.close()
    assert servers() == []
