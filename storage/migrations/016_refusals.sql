-- Set when Telegram refuses a notice to this person, and cleared when they next write.
ALTER TABLE users ADD COLUMN has_refused INTEGER NOT NULL DEFAULT 0;
