-- What the offer buttons under one message stand for. `user_id` is 0 where they are for a whole group.
CREATE TABLE offers (
    token TEXT PRIMARY KEY,
    user_id BIGINT NOT NULL,
    chat_id BIGINT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX offers_by_user ON offers (user_id);
CREATE INDEX offers_by_age ON offers (created_at);

-- The write that has settled a question which several people were asked.
CREATE TABLE offer_decisions (
    question TEXT PRIMARY KEY,
    confirmation_id TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL
);
