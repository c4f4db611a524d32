"""A salon with bookings, and what tests of events, notices and messages from staff ask of a world."""

import sqlite3
from contextlib import closing

from storage import users

SALON = """
[tools.bookings]
kind = "sql"
effect = "read"
description = "List bookings."
roles = []
database = "salon.db"
sql = "SELECT id, client, starts FROM bookings WHERE stylist = :stylist ORDER BY id"
parameters.stylist = { type = "string", default = "Ana" }
max_rows = 2
max_result_chars = 50
"""
NOTICE = (
    SALON
    + """
[notices.tomorrow]
cron = "0 18 * * *"
rows = "bookings"
once_per = "item.id"
to.account = "item.client"
text = "See you at {item.starts:time}, booking {item.id}."
"""
)
LOOKUP = """
[identity.account]
tool = "my_client"
by = "phone"
id = "[].id"

[tools.my_client]
kind = "sql"
effect = "read"
description = "Find the client."
roles = []
database = "salon.db"
sql = "SELECT id FROM clients WHERE phone = :phone"
bind.phone = "user.phone"
"""


class Salon:
    """A business's own database, beside a world."""

    def __init__(self, world):
        self.world = world
        self.run("CREATE TABLE bookings (id, client, starts DEFAULT '2030-01-02T15:00', stylist DEFAULT 'Ana')")
        self.run("CREATE TABLE clients (id, phone)")

    def run(self, sql, rows=((),)):
        with closing(sqlite3.connect(self.world.folder / "salon.db")) as connection, connection:
            connection.executemany(sql, rows)

    def book(self, *clients, first_id=1):
        self.run("INSERT INTO bookings (id, client) VALUES (?, ?)", enumerate(clients, first_id))


async def prove(world, user_id, detail, value):
    person = world.telegram.person(user_id, started=True)
    async with world.app.database.transaction() as tx:
        await users.set_detail(tx, user_id, detail, value)
    return person


async def counted(world):
    await world.quiet()
    sums = "SELECT label, SUM(total) FROM tallies WHERE measure = 'messages' AND day = 'ever' GROUP BY label"
    return dict(await world.rows(sums))


def texts(person):
    return [message.text for message in person.messages]
