ALTER TABLE inbox RENAME COLUMN errand TO task;
UPDATE inbox SET kind = 'task' WHERE kind = 'errand';

-- A card is named after the first write on it, so that several writes can share one.
ALTER TABLE confirmations ADD COLUMN card_id TEXT NOT NULL DEFAULT '';
UPDATE confirmations SET card_id = id;
ALTER TABLE card_copies RENAME COLUMN confirmation_id TO card_id;
