from decimal import Decimal

import pytest

from storage.json_text import load

LONG = "1234567890.1234567890123"


@pytest.mark.parametrize("shape", ["%s", "[%s]", "[1,%s]", '{"a":%s}', '{"a": %s}', "[\n\t%s]", "[-%s]"])
def test_a_long_number_keeps_its_digits_wherever_it_stands(shape):
    assert f"{Decimal(LONG)}" in repr(load(shape % LONG))
