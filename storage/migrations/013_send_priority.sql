-- Which chat is served first when Telegram's rate is the limit: see Priority in storage/outbox.py. 3 is bulk.
ALTER TABLE outbox ADD COLUMN priority INTEGER NOT NULL DEFAULT 1;
CREATE INDEX outbox_awaited ON outbox (chat_id, priority) WHERE priority < 3;
CREATE INDEX outbox_bulk ON outbox (id, chat_id) WHERE priority = 3;
