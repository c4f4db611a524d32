-- The bot that the stored message ids belong to. One row.
CREATE TABLE bot (id BIGINT PRIMARY KEY);

-- Checksums of recent messages, which tell a real edit from one that changes nothing.
CREATE TABLE message_checksums (
    chat_id BIGINT NOT NULL,
    message_id BIGINT NOT NULL,
    user_id BIGINT NOT NULL,
    checksum BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (chat_id, message_id)
);

-- Customers take turns in the staff group. A chat's rows are sent by round, then by id; most are in round 0.
ALTER TABLE outbox ADD COLUMN customer_id BIGINT;
ALTER TABLE outbox ADD COLUMN round BIGINT NOT NULL DEFAULT 0;
DROP INDEX outbox_by_chat;
CREATE INDEX outbox_by_chat ON outbox (chat_id, round, id);

-- The content of a file in the outbox, in base64.
CREATE TABLE outbox_chunks (id {serial}, row_id BIGINT NOT NULL, content TEXT NOT NULL);
CREATE INDEX outbox_chunks_by_row ON outbox_chunks (row_id, id);

ALTER TABLE handoffs ADD COLUMN changed_at DOUBLE PRECISION NOT NULL DEFAULT 0;
