import pytest

from tests.support.proxies import Authority
from tools.network import VARIABLES


@pytest.fixture(autouse=True)
def _no_variables_of_this_machine(monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
async def authority(tmp_path):
    async with Authority(tmp_path / "ca.pem") as made:
        yield made
