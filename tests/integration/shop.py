"""A real Vendure, and its owner, who fills it and looks into it through the Admin API."""

import asyncio
import hashlib
import json
import os
import re
import secrets
import shutil
import subprocess
import tomllib
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
import tomlkit

from tests.support.cache import made_once
from tests.support.needs import need
from tests.support.ports import free_port

SOURCE = Path(__file__).with_name("vendure")
RECIPE = Path(__file__).parents[2] / "examples" / "vendure" / "nodbot.toml"
PERMISSIONS = re.findall(r"\b(?:Create|Read|Update|Delete)[A-Z]\w+", RECIPE.read_text().partition("[bot]")[0])


def installed_vendure():
    """Returns the folder that holds its packages."""
    need(shutil.which("node") and shutil.which("npm"), "node and npm are not installed")
    requires_modules = subprocess.check_output(["node", "--print", "process.features.require_module"], text=True)
    need("true" in requires_modules, "Vendure needs node 20.19, 22.12 or newer; Debian 13 has it, and 12 does not")

    def install(folder):
        folder.mkdir()
        shutil.copy(SOURCE / "package.json", folder)
        command = ["npm", "install", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        need(done.returncode == 0, f"Vendure cannot be downloaded: {done.stderr[-1000:]}")

    digest = hashlib.sha256((SOURCE / "package.json").read_bytes()).hexdigest()[:12]
    return made_once(f"vendure-{digest}", install) / "node_modules"


@asynccontextmanager
async def serving_vendure(packages, folder):
    password, pipe = secrets.token_hex(), asyncio.subprocess.PIPE
    variables = {"NODE_PATH": str(packages), "OWNER_PASSWORD": password, "VENDURE_DISABLE_TELEMETRY": "true"}
    event_port, hook_secret = free_port(), secrets.token_hex()
    variables |= {"NODBOT_URL": f"http://127.0.0.1:{event_port}", "HOOK_SECRET": hook_secret}
    process = await asyncio.create_subprocess_exec(
        "node", SOURCE / "server.js", cwd=folder, env=os.environ | variables, stdin=pipe, stdout=pipe
    )
    try:
        url = (await process.stdout.readline()).decode().strip()
        assert url.startswith("http://127.0.0.1:"), f"Vendure did not start: {url}"
        async with aiohttp.ClientSession() as session:
            shop = Vendure(url, session, event_port, hook_secret)
            await shop.ask(f'mutation {{ login(username: "owner", password: "{password}") {{ __typename }} }}')
            yield shop
    finally:
        await process.communicate(b"\n")


class Vendure:
    """Money is in cents."""

    def __init__(self, url, session, event_port, hook_secret):
        self.url, self._session, self._event_port, self._hook_secret = url, session, event_port, hook_secret

    async def install_recipe(self, world, **tables):
        """`tables` replace the recipe's own."""
        key = await self.api_key(PERMISSIONS)
        world.environment |= {"VENDURE_URL": self.url, "VENDURE_KEY": key, "HOOK_SECRET": self._hook_secret}
        tables["event_server"] = {"port": self._event_port}
        world.config.write_text(tomlkit.dumps(tomllib.loads(RECIPE.read_text()) | tables))

    async def ask(self, query, **variables):
        """Returns the value of the query's last field."""
        async with self._session.post(f"{self.url}/admin-api", json={"query": query, "variables": variables}) as reply:
            if token := reply.headers.get("vendure-auth-token"):
                self._session.headers["Authorization"] = f"Bearer {token}"
            body = await reply.json()
        assert "errors" not in body, body
        return list(body["data"].values())[-1]

    async def _create(self, kind, fields="id", **input):
        query = f"mutation($input: Create{kind}Input!) {{ create{kind}(input: $input) {{ {fields} }} }}"
        return await self.ask(query, input=input)

    async def api_key(self, permissions):
        role = await self._create("Role", code="bot", description="The bot", permissions=permissions)
        names = [{"languageCode": "en", "name": "nodbot"}]
        return (await self._create("ApiKey", "apiKey", roleIds=[role["id"]], translations=names))["apiKey"]

    async def add_customer(self, phone):
        details = {"firstName": "Customer", "lastName": phone, "emailAddress": f"{phone[1:]}@example.com"}
        return (await self._create("Customer", "... on Customer { id }", phoneNumber=phone, **details))["id"]

    async def add_address(self, customer):
        address = {
            "streetLine1": "1 Main Street",
            "city": "Berlin",
            "countryCode": "DE",
            "defaultShippingAddress": True,
        }
        query = """mutation($customer: ID!, $input: CreateAddressInput!) {
            createCustomerAddress(customerId: $customer, input: $input) { id }
        }"""
        await self.ask(query, customer=customer, input=address)

    async def orders(self):
        fields = "code state totalWithTax customer { id } shippingAddress { city } lines { quantity }"
        return (await self.ask(f"{{ orders {{ items {{ {fields} }} }} }}"))["items"]

    async def stock(self, product):
        return (await self.ask("query($id: ID!) { productVariant(id: $id) { stockOnHand } }", id=product))[
            "stockOnHand"
        ]

    async def add_picture(self, png):
        query = "mutation($file: Upload!) { createAssets(input: [{file: $file}]) { ... on Asset { id } } }"
        form = aiohttp.FormData({"operations": json.dumps({"query": query, "variables": {"file": None}})})
        form.add_field("map", '{"0": ["variables.file"]}')
        form.add_field("0", png, filename="picture.png", content_type="image/png")
        async with self._session.post(f"{self.url}/admin-api", data=form) as reply:
            return (await reply.json())["data"]["createAssets"][0]["id"]

    async def add_product(self, name, price, picture=None):
        named = {"languageCode": "en", "name": name}
        described = named | {"slug": name, "description": ""}
        product = await self._create("Product", translations=[described], featuredAssetId=picture)
        variant = {"productId": product["id"], "sku": name, "price": price, "stockOnHand": 10, "translations": [named]}
        query = "mutation($input: CreateProductVariantInput!) { createProductVariants(input: [$input]) { id } }"
        return (await self.ask(query, input=variant))[0]["id"]

    async def add_paid_order(self, customer, product):
        """Returns its code."""
        draft = await self.ask("mutation { createDraftOrder { id } }")
        checkout = """mutation($id: ID!, $customer: ID!, $product: ID!) {
            setCustomerForDraftOrder(orderId: $id, customerId: $customer) { __typename }
            addItemToDraftOrder(orderId: $id, input: {productVariantId: $product, quantity: 1}) { __typename }
            setDraftOrderShippingAddress(orderId: $id, input: {streetLine1: "1 Main Street", countryCode: "DE"}) { id }
            setDraftOrderShippingMethod(orderId: $id, shippingMethodId: 1) { __typename }
            transitionOrderToState(id: $id, state: "ArrangingPayment") { __typename }
            addManualPaymentToOrder(input: {orderId: $id, method: "card", metadata: {}}) { ... on Order { code } }
        }"""
        return (await self.ask(checkout, id=draft["id"], customer=customer, product=product))["code"]

    async def order(self, code):
        query = """query($code: String!) {
            orders(options: {filter: {code: {eq: $code}}}) {
                items { id state lines { id } payments { id refunds { total } } }
            }
        }"""
        return (await self.ask(query, code=code))["items"][0]

    async def ship(self, code):
        fulfil = """mutation($line: ID!) { addFulfillmentToOrder(input: {
            lines: [{orderLineId: $line, quantity: 1}], handler: {code: "manual-fulfillment", arguments: [
                {name: "method", value: "Post"}, {name: "trackingCode", value: "940011"}
            ]}
        }) { ... on Fulfillment { id } } }"""
        parcel = await self.ask(fulfil, line=(await self.order(code))["lines"][0]["id"])
        send = 'mutation($id: ID!) { transitionFulfillmentToState(id: $id, state: "Shipped") { __typename } }'
        await self.ask(send, id=parcel["id"])

    async def cancel(self, code):
        query = "mutation($id: ID!) { cancelOrder(input: {orderId: $id, cancelShipping: true}) { __typename } }"
        await self.ask(query, id=(await self.order(code))["id"])

    async def refunds(self, code):
        return [refund["total"] for refund in (await self.order(code))["payments"][0]["refunds"]]

    async def refund(self, code, amount):
        """Returns the shop's message if it refuses."""
        query = """mutation($payment: ID!, $amount: Money!) {
            refundOrder(input: {paymentId: $payment, amount: $amount}) { ... on ErrorResult { message } }
        }"""
        payment = (await self.order(code))["payments"][0]["id"]
        return (await self.ask(query, payment=payment, amount=amount)).get("message")
