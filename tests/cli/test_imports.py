import subprocess
import sys

PROGRAM = """
import sys
import bot.app, bot.web.console.site, bot.web.event_server, tools.kinds.http
print(*{"cryptography", "jinja2", "w3lib", "matplotlib", "PIL", "sqlalchemy", "mcp", "openpyxl"} & sys.modules.keys())
import cryptography.fernet
"""


def test_a_start_loads_no_library_that_only_some_turns_need_and_each_can_still_be_loaded():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).split() == []
