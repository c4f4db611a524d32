import asyncio
from contextlib import AsyncExitStack
from io import BytesIO

import pytest
from aiohttp import web

from bot.playground.loopback import serve


def picture(size=(40, 30), kind="PNG", colour="red"):
    from PIL import Image

    Image.new("RGB", size, colour).save(saved := BytesIO(), kind)
    return saved.getvalue()


class Site:
    """Answers each path with bytes, JSON, or what a function returns."""

    picture = staticmethod(picture)

    def __init__(self):
        self.url, self.pages, self.requests = "", {}, []

    async def answer(self, request):
        self.requests.append(request)
        page = self.pages.get(request.path)
        if page is None:
            raise web.HTTPNotFound
        if callable(page):
            return await page(request)
        return web.Response(body=page) if isinstance(page, bytes) else web.json_response(page)

    @staticmethod
    def redirect(address):
        async def answer(_request):
            raise web.HTTPFound(address)

        return answer

    @staticmethod
    async def never(_request):
        await asyncio.Event().wait()

    def tool(self, settings, name="products", effect="read"):
        return f"""
        connections.site = {{ url = "{self.url}", headers.Authorization = "Bearer ${{SHOP_TOKEN}}" }}
        [tools.{name}]
        kind = "http"
        effect = "{effect}"
        description = "Products."
        connection = "site"
        url = "/rows"
        {settings}
        """


@pytest.fixture
async def sites():
    async with AsyncExitStack() as stack:
        both = Site(), Site()
        for site in both:
            application = web.Application()
            application.router.add_route("*", "/{path:.*}", site.answer)
            site.url = await stack.enter_async_context(serve(application, 0))
        yield both


@pytest.fixture
def site(sites):
    return sites[0]


@pytest.fixture
def other(sites):
    return sites[1]
