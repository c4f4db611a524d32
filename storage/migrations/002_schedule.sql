CREATE TABLE reminders (
    id {serial},
    user_id BIGINT NOT NULL,
    text TEXT NOT NULL,
    cron TEXT, -- read in the user's time zone; NULL fires once
    due_at DOUBLE PRECISION NOT NULL
);
CREATE INDEX reminders_due ON reminders (due_at);
CREATE INDEX reminders_by_user ON reminders (user_id);

CREATE TABLE watches (
    id {serial},
    user_id BIGINT NOT NULL,
    tool TEXT NOT NULL,
    target TEXT NOT NULL, -- JSON: the arguments, the field and the condition
    seen TEXT NOT NULL, -- a digest of the last value
    changes INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0, -- in a row
    due_at DOUBLE PRECISION NOT NULL,
    expires_at DOUBLE PRECISION NOT NULL
);
CREATE INDEX watches_due ON watches (tool, due_at);
CREATE INDEX watches_by_user ON watches (user_id);

-- When each of the config's scheduled prompts next fires, and the cron and zone that this was worked out from.
CREATE TABLE schedules (name TEXT PRIMARY KEY, timing TEXT NOT NULL, due_at DOUBLE PRECISION NOT NULL);
