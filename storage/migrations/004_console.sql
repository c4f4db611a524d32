-- Figures for the console and /metrics. A job derives them from the other tables, so a turn pays nothing for them.
-- They hold no text of anyone's, and so need no erasing.

-- `day` is a date in the bot's time zone, or 'ever'.
CREATE TABLE tallies (
    day TEXT NOT NULL,
    measure TEXT NOT NULL,
    subject TEXT NOT NULL, -- a tool or a model
    label TEXT NOT NULL,
    total BIGINT NOT NULL,
    PRIMARY KEY (day, measure, subject, label)
);

-- The last id of each table that has been counted.
CREATE TABLE tallied (source TEXT PRIMARY KEY, last_id BIGINT NOT NULL);

CREATE TABLE last_turns (conversation_id BIGINT PRIMARY KEY, turn_id BIGINT NOT NULL);
CREATE INDEX last_turns_in_order ON last_turns (turn_id);
