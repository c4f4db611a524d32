-- Times are seconds since the epoch. A column that holds JSON says so.

-- A lease lasts for as long as its owner's row here is renewed.
CREATE TABLE processes (id TEXT PRIMARY KEY, alive_until DOUBLE PRECISION NOT NULL);

-- Work that only one process does at a time, such as polling.
CREATE TABLE duties (name TEXT PRIMARY KEY, owner TEXT NOT NULL);

-- Facts that hold until a time: an update was taken, an alert was sent, a link was used, writes are paused.
CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL, expires_at DOUBLE PRECISION NOT NULL);

CREATE TABLE counters (day TEXT NOT NULL, name TEXT NOT NULL, total BIGINT NOT NULL, PRIMARY KEY (day, name));

CREATE TABLE users (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL DEFAULT '',
    language TEXT NOT NULL DEFAULT '',
    roles TEXT NOT NULL DEFAULT '[]', -- JSON: those granted in the chat
    blocked INTEGER NOT NULL DEFAULT 0,
    phone TEXT,
    email TEXT,
    account TEXT,
    timezone TEXT,
    minute_start DOUBLE PRECISION NOT NULL DEFAULT 0,
    minute_count INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX users_with_roles ON users (id) WHERE roles <> '[]';

CREATE TABLE conversations (
    id {serial},
    user_id BIGINT NOT NULL,
    chat_id BIGINT NOT NULL,
    thread_id BIGINT NOT NULL,
    due_at DOUBLE PRECISION, -- when it next has work
    owner TEXT,
    epoch BIGINT NOT NULL DEFAULT 0,
    generation INTEGER NOT NULL DEFAULT 0, -- counts /new and /forget
    history_after BIGINT NOT NULL DEFAULT 0, -- messages up to this id are no longer sent
    summary TEXT,
    turn TEXT, -- JSON: the turn in progress
    prompt TEXT, -- JSON: the program's own open question
    UNIQUE (user_id, chat_id, thread_id)
);
CREATE INDEX conversations_due ON conversations (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE inbox (
    id {serial},
    conversation_id BIGINT NOT NULL,
    kind TEXT NOT NULL,
    errand TEXT, -- slow work that comes first, by name
    ready_at DOUBLE PRECISION NOT NULL,
    body TEXT NOT NULL -- JSON
);
CREATE INDEX inbox_by_conversation ON inbox (conversation_id, id);

CREATE TABLE outbox (
    id {serial},
    chat_id BIGINT NOT NULL,
    method TEXT NOT NULL,
    card TEXT, -- which card this shows or changes
    body TEXT NOT NULL -- JSON
);
CREATE INDEX outbox_by_chat ON outbox (chat_id, id);

CREATE TABLE turns (id {serial}, conversation_id BIGINT NOT NULL, at DOUBLE PRECISION NOT NULL);
CREATE INDEX turns_by_conversation ON turns (conversation_id, id);

CREATE TABLE messages (
    id {serial},
    conversation_id BIGINT NOT NULL,
    turn_id BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    role TEXT NOT NULL,
    body TEXT NOT NULL -- JSON
);
CREATE INDEX messages_by_conversation ON messages (conversation_id, id);

CREATE TABLE confirmations (
    id TEXT PRIMARY KEY,
    conversation_id BIGINT NOT NULL,
    generation INTEGER NOT NULL,
    turn_id BIGINT NOT NULL,
    call_key TEXT NOT NULL, -- the call that it answers, shared with the cards that replace it
    user_id BIGINT NOT NULL,
    chat_id BIGINT NOT NULL,
    thread_id BIGINT NOT NULL,
    tool TEXT NOT NULL,
    digest TEXT NOT NULL, -- equal for identical calls
    proposal TEXT NOT NULL, -- JSON: what will run, and what the card shows
    state TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    changed_at DOUBLE PRECISION NOT NULL,
    expires_at DOUBLE PRECISION, -- set while it waits for a tap
    decided_by BIGINT, -- the approver
    reserved TEXT NOT NULL DEFAULT '[]', -- JSON: its share of the daily caps
    outcome TEXT NOT NULL DEFAULT '{}', -- JSON
    told TEXT NOT NULL DEFAULT '' -- the last state that the model was told
);
CREATE INDEX confirmations_untold ON confirmations (conversation_id) WHERE told <> state;
CREATE INDEX confirmations_by_digest ON confirmations (digest, changed_at);
CREATE INDEX confirmations_by_state ON confirmations (state, expires_at);

-- Who was sent each card, and the Telegram messages that show it.
CREATE TABLE card_copies (
    confirmation_id TEXT NOT NULL,
    audience TEXT NOT NULL,
    chat_id BIGINT NOT NULL,
    thread_id BIGINT NOT NULL,
    language TEXT NOT NULL,
    PRIMARY KEY (confirmation_id, audience, chat_id)
);
CREATE TABLE card_messages (
    chat_id BIGINT NOT NULL,
    message_id BIGINT NOT NULL,
    card TEXT NOT NULL,
    PRIMARY KEY (chat_id, message_id)
);
CREATE INDEX card_messages_by_card ON card_messages (card);

CREATE TABLE audit (
    id {serial},
    at DOUBLE PRECISION NOT NULL,
    turn_id BIGINT,
    user_id BIGINT NOT NULL,
    tool TEXT NOT NULL,
    effect TEXT NOT NULL,
    outcome TEXT NOT NULL,
    arguments TEXT NOT NULL,
    result TEXT NOT NULL,
    detail TEXT NOT NULL,
    milliseconds BIGINT,
    confirmation_id TEXT,
    confirmed_by BIGINT,
    approved_by BIGINT
);
CREATE INDEX audit_by_turn ON audit (turn_id);
CREATE INDEX audit_by_user ON audit (user_id, id);

CREATE TABLE requests (
    id {serial},
    at DOUBLE PRECISION NOT NULL,
    turn_id BIGINT NOT NULL,
    user_id BIGINT NOT NULL,
    model TEXT NOT NULL,
    purpose TEXT NOT NULL,
    input_tokens BIGINT NOT NULL,
    cached_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    milliseconds BIGINT NOT NULL,
    error TEXT NOT NULL
);
CREATE INDEX requests_by_turn ON requests (turn_id);
