-- Each column of audiences is JSON: who may see something. NULL is left by format 4, until the bot has worked it out.
ALTER TABLE messages ADD COLUMN audiences TEXT;
ALTER TABLE watches ADD COLUMN audiences TEXT;

-- Those of everything that the history has held since it began afresh, and those that the model is no longer sent.
ALTER TABLE conversations ADD COLUMN audiences TEXT DEFAULT '[]';
ALTER TABLE conversations ADD COLUMN withdrawn TEXT NOT NULL DEFAULT '[]';
ALTER TABLE conversations ADD COLUMN summary_audiences TEXT NOT NULL DEFAULT '[]';
UPDATE conversations SET audiences = NULL WHERE id IN (SELECT conversation_id FROM turns);
CREATE INDEX conversations_without_audiences ON conversations (id) WHERE audiences IS NULL;

-- Of the cards that one turn made for one tool: their previews and results, and what their arguments may repeat.
CREATE TABLE card_audiences (
    conversation_id BIGINT NOT NULL,
    turn_id BIGINT NOT NULL,
    tool TEXT NOT NULL,
    of_record TEXT NOT NULL,
    of_arguments TEXT NOT NULL
);
CREATE INDEX card_audiences_by_turn ON card_audiences (conversation_id, turn_id);

-- Kept apart, so that reading an inbox or a history never reads megabytes.
CREATE TABLE pictures (id {serial}, inbox_id BIGINT NOT NULL, size BIGINT NOT NULL, url TEXT NOT NULL);
ALTER TABLE messages ADD COLUMN picture_id BIGINT;
CREATE INDEX messages_by_picture ON messages (picture_id) WHERE picture_id IS NOT NULL;
-- The pictures of messages up to this id are no longer sent.
ALTER TABLE conversations ADD COLUMN pictures_after BIGINT NOT NULL DEFAULT 0;

-- When a lookup last found the account. NULL for one that came by a signed link.
ALTER TABLE users ADD COLUMN account_found_at DOUBLE PRECISION;
UPDATE users SET account_found_at = 0
WHERE account IS NOT NULL AND COALESCE(phone, email) IS NOT NULL AND COALESCE((
    SELECT tool FROM audit WHERE user_id = users.id AND outcome = 'ok'
    AND (detail LIKE '%account lookup' OR (tool = '/start' AND arguments = 'account link')) ORDER BY id DESC LIMIT 1
), '') <> '/start';
