"""Against a spec that FastAPI generated, served by the app itself."""

import json
from typing import Annotated, Literal

import pytest
from fastapi import Depends, FastAPI, File, Form, Header, HTTPException, Query, UploadFile
from pydantic import BaseModel, Field

from tests.support.asgi import serving_app
from tests.support.toolbox import opened, run
from tools.contract import Invocation
from tools.errors import Refused
from tools.files import Upload


class Line(BaseModel):
    sku: str
    quantity: int = Field(gt=0)


class Change(BaseModel):
    note: str | None = None
    speed: Literal["slow", "fast"] = "slow"
    lines: list[Line] | None = None


def make_app():
    def signed_in(x_api_key: Annotated[str, Header()]):
        if x_api_key != "key-0123456789":
            raise HTTPException(401)

    app = FastAPI(dependencies=[Depends(signed_in)])
    orders = {1: {"id": 1, "state": "paid", "speed": "fast"}, 2: {"id": 2, "state": "shipped"}}

    @app.get("/orders", operation_id="list")
    async def list_orders(state: Annotated[list[str] | None, Query()] = None):
        """List orders by state."""
        return [order["id"] for order in orders.values() if order["state"] in (state or ())]

    @app.patch("/orders/{order_id}", operation_id="change")
    async def change_order(order_id: int, change: Change):
        orders[order_id] |= change.model_dump(exclude_unset=True)
        return orders[order_id]

    @app.delete("/orders/{order_id}", status_code=204)
    async def cancel(order_id: int):
        if orders[order_id]["state"] == "shipped":
            raise HTTPException(409, "It has shipped.")
        del orders[order_id]

    @app.post("/photos", operation_id="attach")
    async def attach(photo: Annotated[UploadFile, File()], tags: Annotated[list[str], Form()]):
        return [photo.filename, len(await photo.read()), tags]

    return app


@pytest.fixture
async def config(tmp_path):
    app = make_app()
    (tmp_path / "openapi.json").write_text(json.dumps(app.openapi()))
    async with serving_app(app) as url:
        yield f"""
            [connections.shop]
            url = "{url}"
            headers.X-API-Key = "key-0123456789"
            [openapi.shop]
            spec = "openapi.json"
            connection = "shop"
        """


async def test_the_generated_operations_work_against_the_app(config, tmp_path):
    async with opened(config, tmp_path) as box:
        await box.sources["openapi.shop"].probe()
        assert box.tools["shop_list"].description == "List Orders\nList orders by state."
        assert await run(box, "shop_list", state=["paid", "shipped"]) == [1, 2]

        change, lines = box.tools["shop_change"], [{"sku": "T", "quantity": 2}]
        assert change.validator.is_valid({"order_id": 1, "lines": lines, "note": None})
        assert not change.validator.is_valid({"order_id": 1, "lines": [{"sku": "T", "quantity": 0}]})
        assert "default" not in change.schema["properties"]["speed"]
        changed = await run(box, "shop_change", order_id=1, lines=lines)
        assert changed == {"id": 1, "state": "paid", "speed": "fast", "lines": lines}
        with pytest.raises(Refused, match="speed: Input should be 'slow' or 'fast'"):
            await run(box, "shop_change", order_id=1, speed="warp")

        assert await run(box, "shop_cancel_orders__order_id__delete", order_id=1) == {"http_status": 204}
        with pytest.raises(Refused, match="It has shipped"):
            await run(box, "shop_cancel_orders__order_id__delete", order_id=2)


async def test_the_probe_finds_a_wrong_key(config, tmp_path):
    async with opened(config.replace("key-0123456789", "wrong"), tmp_path) as box:
        with pytest.raises(Refused, match=r"shop_list: .*credentials"):
            await box.sources["openapi.shop"].probe()


async def test_a_persons_file_goes_into_a_multipart_form(config, tmp_path):
    async def open_file(_handle):
        return Upload("tea.jpg", "image/jpeg", b"123")

    async with opened(config, tmp_path) as box:
        attach, values = box.tools["shop_attach"], {"photo": "photo-abcdefgh", "tags": ["a", "b"]}
        assert not attach.validator.is_valid(values | {"photo": "some text"})
        assert await attach.action.run(Invocation(values, open_file=open_file)) == ["tea.jpg", 3, ["a", "b"]]
