CREATE TABLE handoffs (
    id {serial},
    user_id BIGINT NOT NULL UNIQUE,
    conversation_id BIGINT NOT NULL,
    chat_id BIGINT NOT NULL, -- the staff group
    thread_id BIGINT NOT NULL,
    state TEXT NOT NULL,
    due_at DOUBLE PRECISION -- when it lapses; NULL once it has
);
CREATE INDEX handoffs_due ON handoffs (due_at) WHERE due_at IS NOT NULL;

-- What has been said in an open hand-off. It becomes news for the model when the hand-off ends.
CREATE TABLE handoff_lines (
    id {serial},
    user_id BIGINT NOT NULL,
    generation INTEGER NOT NULL,
    speaker TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX handoff_lines_by_user ON handoff_lines (user_id, id);
