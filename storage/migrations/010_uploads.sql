-- Files that people sent, kept so that a tool can be given one.
CREATE TABLE uploads (
    id {serial},
    conversation_id BIGINT NOT NULL,
    user_id BIGINT NOT NULL,
    handle TEXT NOT NULL,
    name TEXT NOT NULL,
    content_type TEXT NOT NULL,
    size BIGINT NOT NULL,
    sent_at DOUBLE PRECISION NOT NULL,
    -- 1 once it is to be erased, which waits while an open card stands for it.
    is_dropped INTEGER NOT NULL DEFAULT 0,
    UNIQUE (conversation_id, handle)
);
CREATE INDEX uploads_by_user ON uploads (user_id, id);

-- Their content, in base64.
CREATE TABLE upload_chunks (id {serial}, upload_id BIGINT NOT NULL, content TEXT NOT NULL);
CREATE INDEX upload_chunks_by_upload ON upload_chunks (upload_id, id);
