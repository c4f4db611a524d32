"""A small MCP server. Its bookings last only as long as it runs."""

from datetime import date

from mcp.server.mcpserver import MCPServer

server = MCPServer("tables")
bookings: dict[str, list[dict[str, object]]] = {}


@server.tool()
def my_bookings(guest: str) -> list[dict[str, object]]:
    """List the table bookings of the person you are talking to."""
    return bookings.get(guest, [])


@server.tool()
def book(guest: str, day: date, people: int) -> str:
    """Book a table for the person you are talking to."""
    bookings.setdefault(guest, []).append({"day": day.isoformat(), "people": people})
    return "Booked."


if __name__ == "__main__":
    server.run()
