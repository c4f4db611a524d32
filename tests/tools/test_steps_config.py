"""A steps tool that could never run to its end does not load."""

import sys

import pytest

from tests.support import mcp_server
from tests.support.orders import config
from tests.support.toolbox import build, opened
from tools.mistakes import ConfigError

SHOP = '\n[connections.shop]\nurl = "https://shop.example"\n'
DRAFT = '{ name = "draft", tool = "create_draft", with.customer = "args.customer" }'


def steps(*written):
    return f'[tools.place_order]\nreceipt = "Done"\nsteps = [{", ".join(written)}]\n'


@pytest.mark.parametrize(
    ("extra", "told"),
    [
        (
            steps(DRAFT, '{ tool = "chekout" }'),
            'steps[1].tool is "chekout", which is not a tool; did you mean "checkout"',
        ),
        (
            steps('{ tool = "checkout", with.id = "draft.id" }', DRAFT),
            'steps[0].with.id reads "draft", a step that has not',
        ),
        (steps(DRAFT.replace("args.customer", "draft.id")), "a step that has not run"),
        (steps(DRAFT, '{ tool = "place_order" }'), "could form a cycle"),
        (steps(DRAFT, '{ tool = "checkout" }'), 'steps[1].with lacks "id"'),
        (steps(DRAFT, '{ tool = "checkout", with = { id = 1, idd = 2 } }'), "with.idd is not a parameter of checkout"),
        (steps(DRAFT, '{ tool = "checkout", with.id = "drat.id" }'), "drat"),
        (steps(DRAFT, '{ tool = "checkout", with.id = "item.id" }'), "item"),
        (steps(DRAFT, '{ tool = "checkout", with.id = "args.nope" }'), "nope"),
        (steps(DRAFT, '{ tool = "checkout", for_each = "args.items", with.id = "item.skew" }'), "skew"),
        (steps(DRAFT, DRAFT), 'steps[1].name is "draft", which already means something'),
        (steps(DRAFT, '{ tool = "checkout", with.id = 1, undo.tool = "gone" }'), 'steps[1].undo.tool is "gone"'),
        (steps(DRAFT, '{ tool = "checkout", with.id = 1, undo.tool = "delete_draft" }'), 'undo.with lacks "id"'),
        (steps(DRAFT, '{ tool = "checkout", with.id = 1, undone_with = "draft" }'), "not an earlier step with an undo"),
        (steps(), "steps"),
        ('tools.create_draft.select = "{number: id}"', "draft.id"),
        ('tools.checkout.select = "{number: code}"', "order.code"),
        ('tools.place_order.receipt = "{odrer.code}"', "odrer"),
        ('tools.place_order.effect = "read"', "can only write"),
        ("tools.place_order.idempotent = true", "move it to the tool of the step"),
        ('tools.checkout.approval.role = "admin"\ntools.add_item.approval.role = "manager"', "approved once"),
    ],
)
def test_a_mistake_in_the_steps_is_an_error_at_load(tmp_path, extra, told):
    with pytest.raises(ConfigError) as raised:
        build(config(extra) + SHOP, tmp_path)
    assert str(raised.value).startswith("tools.place_order.") and told in str(raised.value)


def test_a_step_cannot_be_given_a_value_that_its_tool_binds(tmp_path):
    text = config('tools.create_draft.bind.customer = "user.account"')
    text = text.replace('[tools.create_draft.parameters.customer]\ntype = "string"\n', "")
    with pytest.raises(ConfigError, match=r"with\.customer is not a parameter of create_draft"):
        build(text + SHOP, tmp_path)


def test_an_action_for_everyone_must_ask_who_is_calling_in_one_of_its_steps(tmp_path):
    def action(customer):
        return f"""[tools.open]
        kind = "steps"
        description = "Open a draft."
        roles = ["everyone"]
        steps = [{{ tool = "create_draft", with.customer = "{customer}" }}]"""

    assert build(config(action("user.account")) + SHOP, tmp_path).tools["open"].identities == {"account"}
    with pytest.raises(ConfigError, match="never asks who is calling"):
        build(config(action("'anyone'")) + SHOP, tmp_path)


def test_rewording_a_steps_tool_voids_no_card(tmp_path):
    before, after = (build(config(one) + SHOP, tmp_path) for one in ("", 'tools.checkout.description = "Pay."'))
    assert before.tools["place_order"].fingerprint == after.tools["place_order"].fingerprint


async def test_a_step_may_be_a_servers_tool_which_is_listed_only_later(tmp_path):
    def text(tool):
        action = f'kind = "steps", description = "Echo.", steps = [{{ tool = "{tool}", with.customer = "user.name" }}]'
        server = f'command = "{sys.executable}", args = ["{mcp_server.__file__}"], roles = []'
        return f"tools.action = {{ {action} }}\nmcp_servers.shop = {{ {server} }}"

    with pytest.raises(ConfigError, match="which is not a tool"):
        build(text("echo"), tmp_path)
    assert "action" not in build(text("shop_echo"), tmp_path).tools
    async with opened(text("shop_echo"), tmp_path) as toolbox:
        assert "action" in toolbox.tools and not list(toolbox.clashes())
