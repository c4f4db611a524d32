"""The Shopify recipe, run by graphql-core on the Admin schema that Shopify publishes in its own npm package."""

import gzip
import json
import re
import shutil
import subprocess
import tarfile

import pytest
from graphql import NoDeprecatedCustomRule, build_client_schema, graphql_sync, parse, validate

from tests.examples.test_web_recipes import ANN, EXAMPLES, recipe
from tests.support.cache import made_once
from tests.support.needs import need

pytestmark = pytest.mark.integration(downloads=True)

PACKAGE = "@shopify/dev-mcp@1.16.0"
ORDER = {
    "id": "gid://shopify/Order/51001",
    "name": "#1001",
    "createdAt": "2026-12-01T10:00:00Z",
    "displayFulfillmentStatus": "UNFULFILLED",
    "customer": {"legacyResourceId": "7"},
    "totalPriceSet": {"presentmentMoney": {"amount": "29.35", "currencyCode": "EUR"}},
}


def admin_schema():
    version = re.search(r"/admin/api/([\d-]+)/", (EXAMPLES / "shopify/nodbot.toml").read_text())[1]

    def download(target):
        npm = need(shutil.which("npm"), "npm is not installed")
        subprocess.run([npm, "pack", "--silent", PACKAGE], cwd=target.parent, check=True, capture_output=True)
        with tarfile.open(next(target.parent.glob("*.tgz"))) as package:
            target.write_bytes(package.extractfile(f"package/dist/data/admin_{version}.json.gz").read())

    file = made_once(f"shopify-admin-{version}.json.gz", download)
    return build_client_schema(json.loads(gzip.decompress(file.read_bytes()))["data"], assume_valid=True)


async def test_every_request_of_the_recipe_fits_shopifys_schema(tmp_path):
    schema, cancellations, errors = admin_schema(), [], []

    def cancel(_info, **arguments):
        cancellations.append(arguments)
        return {"job": {"id": "gid://shopify/Job/1"}, "orderCancelUserErrors": []}

    root = {
        "customerByIdentifier": ORDER["customer"],
        "customer": {"orders": {"nodes": [ORDER]}},
        "orders": {"nodes": [ORDER]},
        "orderCancel": cancel,
    }

    def shopify(seen):
        if seen.path.endswith("/access_token"):
            return {"access_token": "shpat_0123456789"}
        result = graphql_sync(schema, seen.json["query"], root, variable_values=seen.json["variables"])
        errors.extend([*(result.errors or ()), *validate(schema, parse(seen.json["query"]), [NoDeprecatedCustomRule])])
        return result.formatted

    async with recipe("shopify", shopify, tmp_path) as shop:
        assert [order["name"] for order in await shop.ask(ANN, "my_orders")] == ["#1001"], errors
        assert (await shop.ask(ANN, "get_order", number=1001))["total"] == "29.35", errors
        await shop.confirm(await shop.submit(ANN, "cancel_order", number=1001))
        assert len({seen.json["query"] for seen in shop.server.seen[1:]}) == len(shop.tools)
    assert errors == []
    assert [(one["orderId"], one["notifyCustomer"]) for one in cancellations] == [(ORDER["id"], True)]
