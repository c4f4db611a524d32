-- What became of each message that the business began. `id` is a digest of its kind, its key and its recipient.
CREATE TABLE outreach_log (id TEXT PRIMARY KEY, outcome TEXT NOT NULL, expires_at DOUBLE PRECISION NOT NULL);
CREATE INDEX outreach_log_by_expiry ON outreach_log (expires_at);

-- Events and messages from staff that wait for a lookup, for the end of quiet hours, or for room in the outbox.
CREATE TABLE outreach_queue (
    id {serial},
    log_id TEXT NOT NULL UNIQUE,
    recipient TEXT NOT NULL, -- such as 'account:17'
    is_bulk INTEGER NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    due_at DOUBLE PRECISION NOT NULL,
    body TEXT NOT NULL -- JSON
);
CREATE INDEX outreach_queue_due ON outreach_queue (is_bulk, due_at, id);
CREATE INDEX outreach_queue_by_recipient ON outreach_queue (recipient);

CREATE TABLE mutes (user_id BIGINT NOT NULL, kind TEXT NOT NULL, PRIMARY KEY (user_id, kind));

CREATE TABLE notices (
    name TEXT PRIMARY KEY,
    timing TEXT NOT NULL,
    due_at DOUBLE PRECISION NOT NULL, -- its next firing
    fired_at DOUBLE PRECISION NOT NULL DEFAULT 0,
    resume_at DOUBLE PRECISION, -- set until every row of the last firing is dealt with
    failures INTEGER NOT NULL DEFAULT 0
);

-- A number belongs to one Telegram account at a time: the one that proved it last. Until now, that was not recorded.
ALTER TABLE users ADD COLUMN phone_moved INTEGER NOT NULL DEFAULT 0;
UPDATE users SET phone_moved = 1 WHERE phone IN (SELECT phone FROM users GROUP BY phone HAVING COUNT(*) > 1);
CREATE INDEX users_by_phone ON users (phone) WHERE phone IS NOT NULL;
CREATE INDEX users_by_email ON users (email) WHERE email IS NOT NULL;
CREATE INDEX users_by_account ON users (account) WHERE account IS NOT NULL;
CREATE INDEX users_without_account ON users (account_found_at) WHERE account IS NULL AND COALESCE(phone, email) IS NOT NULL;
CREATE INDEX users_by_lookup ON users (account_found_at) WHERE account IS NOT NULL AND account_found_at IS NOT NULL;
