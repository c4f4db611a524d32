CREATE TABLE format (version INTEGER NOT NULL);
CREATE TABLE processes (id TEXT PRIMARY KEY, alive_until DOUBLE PRECISION NOT NULL);
CREATE TABLE duties (name TEXT PRIMARY KEY, owner TEXT NOT NULL);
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
    id INTEGER PRIMARY KEY AUTOINCREMENT,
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
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation_id BIGINT NOT NULL,
    kind TEXT NOT NULL,
    errand TEXT, -- slow work that comes first, by name
    ready_at DOUBLE PRECISION NOT NULL,
    body TEXT NOT NULL -- JSON
);
CREATE INDEX inbox_by_conversation ON inbox (conversation_id, id);
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id BIGINT NOT NULL,
    method TEXT NOT NULL,
    card TEXT, -- which card this shows or changes
    body TEXT NOT NULL -- JSON
);
CREATE INDEX outbox_by_chat ON outbox (chat_id, id);
CREATE TABLE turns (id INTEGER PRIMARY KEY AUTOINCREMENT, conversation_id BIGINT NOT NULL, at DOUBLE PRECISION NOT NULL);
CREATE INDEX turns_by_conversation ON turns (conversation_id, id);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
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
    id INTEGER PRIMARY KEY AUTOINCREMENT,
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
    id INTEGER PRIMARY KEY AUTOINCREMENT,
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
CREATE TABLE reminders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id BIGINT NOT NULL,
    text TEXT NOT NULL,
    cron TEXT, -- read in the user's time zone; NULL fires once
    due_at DOUBLE PRECISION NOT NULL
);
CREATE INDEX reminders_due ON reminders (due_at);
CREATE INDEX reminders_by_user ON reminders (user_id);
CREATE TABLE watches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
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
CREATE TABLE schedules (name TEXT PRIMARY KEY, timing TEXT NOT NULL, due_at DOUBLE PRECISION NOT NULL);
CREATE TABLE handoffs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id BIGINT NOT NULL UNIQUE,
    conversation_id BIGINT NOT NULL,
    chat_id BIGINT NOT NULL, -- the staff group
    thread_id BIGINT NOT NULL,
    state TEXT NOT NULL,
    due_at DOUBLE PRECISION -- when it lapses; NULL once it has
);
CREATE INDEX handoffs_due ON handoffs (due_at) WHERE due_at IS NOT NULL;
CREATE TABLE handoff_lines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id BIGINT NOT NULL,
    generation INTEGER NOT NULL,
    speaker TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX handoff_lines_by_user ON handoff_lines (user_id, id);
CREATE TABLE tallies (
    day TEXT NOT NULL,
    measure TEXT NOT NULL,
    subject TEXT NOT NULL, -- a tool or a model
    label TEXT NOT NULL,
    total BIGINT NOT NULL,
    PRIMARY KEY (day, measure, subject, label)
);
CREATE TABLE tallied (source TEXT PRIMARY KEY, last_id BIGINT NOT NULL);
CREATE TABLE last_turns (conversation_id BIGINT PRIMARY KEY, turn_id BIGINT NOT NULL);
CREATE INDEX last_turns_in_order ON last_turns (turn_id);
INSERT INTO sqlite_sequence VALUES ('outbox', 80);
INSERT INTO sqlite_sequence VALUES ('conversations', 53);
INSERT INTO sqlite_sequence VALUES ('audit', 41);
INSERT INTO sqlite_sequence VALUES ('inbox', 35);
INSERT INTO sqlite_sequence VALUES ('turns', 30);
INSERT INTO sqlite_sequence VALUES ('messages', 84);
INSERT INTO sqlite_sequence VALUES ('requests', 45);
INSERT INTO sqlite_sequence VALUES ('reminders', 1);
INSERT INTO sqlite_sequence VALUES ('watches', 1);
INSERT INTO sqlite_sequence VALUES ('handoffs', 2);
INSERT INTO sqlite_sequence VALUES ('handoff_lines', 3);
INSERT INTO format VALUES (4);
INSERT INTO processes VALUES ('3f76ba48a221afae', 1798875685.697682);
INSERT INTO duties VALUES ('leader', '3f76ba48a221afae');
INSERT INTO marks VALUES ('update:100200300:1000', '', 1799048476.367768);
INSERT INTO marks VALUES ('update:100200300:1001', '', 1799048476.4218354);
INSERT INTO marks VALUES ('update:100200300:1002', '', 1799048476.4434733);
INSERT INTO marks VALUES ('update:100200300:1003', '', 1799048476.5003195);
INSERT INTO marks VALUES ('update:100200300:1004', '', 1799048476.5223897);
INSERT INTO marks VALUES ('update:100200300:1005', '', 1799048476.5440233);
INSERT INTO marks VALUES ('update:100200300:1006', '', 1799048477.9075215);
INSERT INTO marks VALUES ('update:100200300:1007', '', 1799048477.9404807);
INSERT INTO marks VALUES ('update:100200300:1008', '', 1799048477.989226);
INSERT INTO marks VALUES ('update:100200300:1009', '', 1799048478.1002421);
INSERT INTO marks VALUES ('update:100200300:1010', '', 1799048478.1371896);
INSERT INTO marks VALUES ('update:100200300:1011', '', 1799048478.159938);
INSERT INTO marks VALUES ('update:100200300:1012', '', 1799048478.1808934);
INSERT INTO marks VALUES ('update:100200300:1013', '', 1799048478.2048573);
INSERT INTO marks VALUES ('update:100200300:1014', '', 1799048478.2290306);
INSERT INTO marks VALUES ('update:100200300:1015', '', 1799048478.2529902);
INSERT INTO marks VALUES ('update:100200300:1016', '', 1799048478.2749422);
INSERT INTO marks VALUES ('update:100200300:1017', '', 1799048478.2970624);
INSERT INTO marks VALUES ('update:100200300:1018', '', 1799048479.7264044);
INSERT INTO marks VALUES ('update:100200300:1019', '', 1799048479.7876213);
INSERT INTO marks VALUES ('update:100200300:1020', '', 1799048479.8076289);
INSERT INTO marks VALUES ('invitation:i_90Zivexb08Csseb-z8mxgpAn', '["manager",100]', 1799134879.8078427);
INSERT INTO marks VALUES ('update:100200300:1021', '', 1799048479.8307304);
INSERT INTO marks VALUES ('update:100200300:1022', '', 1799048479.8475604);
INSERT INTO marks VALUES ('update:100200300:1023', '', 1799048479.8868604);
INSERT INTO marks VALUES ('update:100200300:1024', '', 1799048479.907305);
INSERT INTO marks VALUES ('update:100200300:1025', '', 1799048479.928475);
INSERT INTO marks VALUES ('update:100200300:1026', '', 1799048479.9712584);
INSERT INTO marks VALUES ('group now:-600', '-100600', 1001798875679.9713);
INSERT INTO marks VALUES ('group was:-100600', '-600', 1001798875679.9713);
INSERT INTO marks VALUES ('alert:group -600', '', 1798875679.9715807);
INSERT INTO marks VALUES ('update:100200300:1027', '', 1799048479.9717727);
INSERT INTO marks VALUES ('update:100200300:1028', '', 1799048479.990545);
INSERT INTO marks VALUES ('update:100200300:1029', '', 1799048480.0233407);
INSERT INTO marks VALUES ('update:100200300:1030', '', 1799048480.056944);
INSERT INTO marks VALUES ('update:100200300:1031', '', 1799048480.0805817);
INSERT INTO marks VALUES ('call:d567687f49050541e297d17aa82e224d', '', 0.0);
INSERT INTO marks VALUES ('update:100200300:1032', '', 1799048480.1317818);
INSERT INTO marks VALUES ('update:100200300:1033', '', 1799048480.1524668);
INSERT INTO marks VALUES ('update:100200300:1034', '', 1799048480.187341);
INSERT INTO marks VALUES ('update:100200300:1035', '', 1799048480.2096066);
INSERT INTO marks VALUES ('call:9b9e7f52a3fb131335266a3d083ffe31', '', 0.0);
INSERT INTO marks VALUES ('update:100200300:1036', '', 1799048480.2709556);
INSERT INTO marks VALUES ('update:100200300:1037', '', 1799048480.2942448);
INSERT INTO marks VALUES ('update:100200300:1038', '', 1799048480.316261);
INSERT INTO marks VALUES ('call:935d03599abbeda418b76e23a46c5eab', '', 0.0);
INSERT INTO marks VALUES ('update:100200300:1039', '', 1799048480.3537173);
INSERT INTO marks VALUES ('update:100200300:1040', '', 1799048480.4476812);
INSERT INTO marks VALUES ('update:100200300:1041', '', 1799048480.4996006);
INSERT INTO marks VALUES ('update:100200300:1042', '', 1799048480.5344415);
INSERT INTO marks VALUES ('update:100200300:1043', '', 1799048480.5515902);
INSERT INTO marks VALUES ('update:100200300:1044', '', 1799048480.5755124);
INSERT INTO marks VALUES ('update:100200300:1045', '', 1799048480.5914953);
INSERT INTO marks VALUES ('update:100200300:1046', '', 1799048480.6159842);
INSERT INTO marks VALUES ('update:100200300:1047', '', 1799048480.6322014);
INSERT INTO marks VALUES ('update:100200300:1048', '', 1799048480.6517432);
INSERT INTO marks VALUES ('update:100200300:1049', '', 1799048480.6723335);
INSERT INTO marks VALUES ('export:42', '', 1798875740.672467);
INSERT INTO marks VALUES ('update:100200300:1050', '', 1799048480.6944337);
INSERT INTO marks VALUES ('update:100200300:1051', '', 1799048480.717538);
INSERT INTO marks VALUES ('call:c88ddde5ad00947b6225a631ce5ebf90', '', 0.0);
INSERT INTO marks VALUES ('update:100200300:1052', '', 1799048480.737373);
INSERT INTO marks VALUES ('update:100200300:1053', '', 1799048480.7469869);
INSERT INTO marks VALUES ('update:100200300:1054', '', 1799048480.7682667);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:11', 54);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:bot', 3453);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:21', 46);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:12', 55);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:22', 47);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:13', 55);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:23', 47);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:209', 2445);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:31', 35);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:32', 15);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:200', 26);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:201', 23);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:202', 21);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:203', 93);
INSERT INTO counters VALUES ('2027-01-02', 'cap:refund:amount:203', 150000000);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:206', 63);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:207', 38);
INSERT INTO counters VALUES ('2027-01-02', 'cap:refund:amount:207', 90000000);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:205', 19);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:204', 106);
INSERT INTO counters VALUES ('2027-01-02', 'cap:refund:amount:204', 80000000);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:33', 88);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:34', 112);
INSERT INTO counters VALUES ('2027-01-02', 'handoffs:36', 1);
INSERT INTO counters VALUES ('2027-01-02', 'handoffs:35', 1);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:41', 22);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:208', 21);
INSERT INTO counters VALUES ('2027-01-02', 'tokens:43', 22);
INSERT INTO users VALUES (100, 'User 100', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (21, 'User 21', 'en', '["clerk"]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (11, 'User 11', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (22, 'User 22', 'en', '["clerk"]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (12, 'User 12', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (23, 'User 23', 'en', '["clerk"]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (13, 'User 13', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (209, 'User 209', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (45, 'User 45', 'en', '["clerk"]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (46, '', '', '[]', 1, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (31, 'User 31', 'en', '[]', 0, '+15550000031', NULL, 'C31', NULL, 0.0, 0);
INSERT INTO users VALUES (32, 'User 32', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (200, 'User 200', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (201, 'User 201', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (202, 'User 202', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (203, 'User 203', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (206, 'User 206', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (207, 'User 207', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (205, 'User 205', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (204, 'User 204', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (33, 'User 33', 'en', '[]', 0, NULL, NULL, NULL, 'Asia/Tokyo', 0.0, 0);
INSERT INTO users VALUES (34, 'User 34', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (36, 'User 36', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (35, 'User 35', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (41, 'User 41', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (42, 'User 42', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (208, 'User 208', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (44, 'User 44', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO users VALUES (43, 'User 43', 'en', '[]', 0, NULL, NULL, NULL, NULL, 0.0, 0);
INSERT INTO conversations VALUES (1, 100, 100, 0, NULL, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (2, 11, 11, 0, NULL, NULL, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (3, 21, 21, 0, NULL, NULL, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (5, 12, 12, 0, NULL, NULL, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (6, 22, 22, 0, NULL, NULL, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (8, 13, 13, 0, NULL, NULL, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (9, 23, 23, 0, NULL, NULL, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (10, 209, 209, 0, NULL, NULL, 9, 0, 40, 'The clerk asked about oolong.', NULL, NULL);
INSERT INTO conversations VALUES (20, 45, 45, 0, NULL, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (23, 31, 31, 0, NULL, NULL, 2, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (24, 32, 32, 0, NULL, NULL, 1, 0, 0, NULL, '{"id":17,"rounds":1,"sources":[],"reply":{"text":"","calls":[{"id":"call00033","name":"my_orders","arguments":"{}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null},"slots":[{"content":null,"is_error":false,"needs":"phone","is_write":false}],"context_tokens":null,"ends_quietly":false}', NULL);
INSERT INTO conversations VALUES (26, 200, -100600, 0, NULL, NULL, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (27, 201, 201, 0, NULL, NULL, 1, 0, 0, NULL, '{"id":19,"rounds":1,"sources":[],"reply":{"text":"","calls":[{"id":"call00037","name":"refund","arguments":"{\"order_id\":\"A201\",\"amount\":19.99}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null},"slots":[{"content":null,"is_error":false,"needs":null,"is_write":true}],"context_tokens":null,"ends_quietly":false}', NULL);
INSERT INTO conversations VALUES (28, 202, 202, 0, NULL, NULL, 1, 0, 0, NULL, '{"id":20,"rounds":1,"sources":[],"reply":{"text":"","calls":[{"id":"call00039","name":"add_note","arguments":"{\"text\":\"Pack it twice\"}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null},"slots":[{"content":null,"is_error":false,"needs":null,"is_write":true}],"context_tokens":null,"ends_quietly":false}', NULL);
INSERT INTO conversations VALUES (29, 203, 203, 0, NULL, NULL, 2, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (31, 206, 206, 0, NULL, NULL, 2, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (33, 207, 207, 0, NULL, NULL, 2, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (35, 205, 205, 0, 1798875680.718094, '3f76ba48a221afae', 2, 0, 0, NULL, '{"id":24,"rounds":1,"sources":[],"reply":{"text":"","calls":[{"id":"call00050","name":"cancel_order","arguments":"{\"order_id\":\"A205\"}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null},"slots":[{"content":null,"is_error":false,"needs":null,"is_write":true}],"context_tokens":null,"ends_quietly":false}', NULL);
INSERT INTO conversations VALUES (36, 204, 204, 0, NULL, NULL, 2, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (38, 33, 33, 0, NULL, NULL, 2, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (40, 34, 34, 0, NULL, NULL, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (41, 36, 36, 0, NULL, NULL, 3, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (42, 200, -500, 0, NULL, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (44, 35, 35, 0, NULL, NULL, 2, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (47, 41, 41, 0, NULL, NULL, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (48, 42, 42, 0, NULL, NULL, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (49, 208, 208, 0, NULL, NULL, 1, 0, 0, NULL, '{"id":29,"rounds":1,"sources":[],"reply":{"text":"","calls":[{"id":"call00062","name":"cancel_order","arguments":"{\"order_id\":\"A208\"}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null},"slots":[{"content":null,"is_error":false,"needs":null,"is_write":true}],"context_tokens":null,"ends_quietly":false}', NULL);
INSERT INTO conversations VALUES (51, 44, 44, 0, 1798875680.737546, '3f76ba48a221afae', 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (52, 43, 43, 0, 1798875680.7683783, '3f76ba48a221afae', 1, 0, 0, NULL, '{"id":30,"rounds":1,"sources":[{"title":"Get order","outcome":"ok","heading":"get_order {\"order_id\":\"A43\"}","raw_result":null,"credit":null}],"reply":null,"slots":[],"context_tokens":null,"ends_quietly":false}', NULL);
INSERT INTO inbox VALUES (29, 41, 'news', NULL, 1798875680.5757508, '{"text":"{\"handoff_ended\":\"Staff handed the chat back.\",\"said_meanwhile\":[{\"staff\":\"It ships on Monday.\"}]}","about":"handoff"}');
INSERT INTO inbox VALUES (33, 51, 'message', 'attachment', 1798875680.7375343, '{"text":"My list","sent_at":1798875680,"attachment":{"kind":"document","file_id":"5a8d113c8df8968b8002cc6a","name":"list.txt","mime_type":"text/plain","size":16,"seconds":0},"message_id":1}');
INSERT INTO inbox VALUES (35, 52, 'message', NULL, 1798875680.7683685, '{"text":"And one more thing","sent_at":1798875680,"attachment":null,"message_id":2}');
INSERT INTO outbox VALUES (77, 41, 'sendMessage', NULL, '{"text":"Heard: Are you open?\n\nNo tools used","entities":[{"type":"italic","offset":22,"length":13}],"reply_markup":null}');
INSERT INTO outbox VALUES (78, 42, 'sendDocument', NULL, '{"name":"my-data.json","content":"ewogICJwcm9maWxlIjogewogICAgInRlbGVncmFtX2lkIjogNDIsCiAgICAicGhvbmUiOiBudWxsLAogICAgImVtYWlsIjogbnVsbCwKICAgICJhY2NvdW50IjogbnVsbCwKICAgICJuYW1lIjogIlVzZXIgNDIiLAogICAgImxhbmd1YWdlIjogImVuIiwKICAgICJ0aW1lem9uZSI6IG51bGwKICB9LAogICJyb2xlcyI6IFtdLAogICJjb252ZXJzYXRpb25zIjogWwogICAgW10KICBdLAogICJ3cml0ZXMiOiBbXSwKICAicmVtaW5kZXJzIjogW10sCiAgIndhdGNoZXMiOiBbXSwKICAid2l0aF9zdGFmZiI6IFtdCn0="}');
INSERT INTO outbox VALUES (79, 208, 'sendKeyed', 'F6ytCX4e1QRxHE4uY_luqw:requester', '{"text":"Cancel order\norder_id: A208","entities":[{"type":"bold","offset":0,"length":12},{"type":"code","offset":23,"length":4}],"reply_markup":{"inline_keyboard":[[{"text":"Confirm","callback_data":"c:F6ytCX4e1QRxHE4uY_luqw:y","style":"success"},{"text":"Cancel","callback_data":"c:F6ytCX4e1QRxHE4uY_luqw:n","style":"danger"}],[{"text":"Edit","callback_data":"c:F6ytCX4e1QRxHE4uY_luqw:e"}]]}}');
INSERT INTO turns VALUES (1, 2, 1798875676.4231195);
INSERT INTO turns VALUES (2, 3, 1798875676.4449353);
INSERT INTO turns VALUES (3, 5, 1798875676.5256972);
INSERT INTO turns VALUES (4, 6, 1798875676.5447783);
INSERT INTO turns VALUES (5, 8, 1798875677.9494712);
INSERT INTO turns VALUES (6, 9, 1798875677.9936512);
INSERT INTO turns VALUES (7, 10, 1798875678.1057172);
INSERT INTO turns VALUES (8, 10, 1798875678.1416183);
INSERT INTO turns VALUES (9, 10, 1798875678.16557);
INSERT INTO turns VALUES (10, 10, 1798875678.1859136);
INSERT INTO turns VALUES (11, 10, 1798875678.2095509);
INSERT INTO turns VALUES (12, 10, 1798875678.2321851);
INSERT INTO turns VALUES (13, 10, 1798875678.2575412);
INSERT INTO turns VALUES (14, 10, 1798875678.2775028);
INSERT INTO turns VALUES (15, 10, 1798875678.2997077);
INSERT INTO turns VALUES (16, 23, 1798875679.8497672);
INSERT INTO turns VALUES (17, 24, 1798875679.8881502);
INSERT INTO turns VALUES (18, 26, 1798875679.9334786);
INSERT INTO turns VALUES (19, 27, 1798875679.9935012);
INSERT INTO turns VALUES (20, 28, 1798875680.0255036);
INSERT INTO turns VALUES (21, 29, 1798875680.0615795);
INSERT INTO turns VALUES (22, 31, 1798875680.1375535);
INSERT INTO turns VALUES (23, 33, 1798875680.188372);
INSERT INTO turns VALUES (24, 35, 1798875680.2718587);
INSERT INTO turns VALUES (25, 36, 1798875680.2949767);
INSERT INTO turns VALUES (26, 38, 1798875680.452918);
INSERT INTO turns VALUES (27, 40, 1798875680.5004377);
INSERT INTO turns VALUES (28, 47, 1798875680.6575892);
INSERT INTO turns VALUES (29, 49, 1798875680.6974897);
INSERT INTO turns VALUES (30, 52, 1798875680.7494438);
INSERT INTO messages VALUES (1, 2, 1, 1798875676.4231882, 'user', '{"text":"Tell me about A11: 茶, чай, it''s 100% 🍵","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (2, 2, 1, 1798875676.428582, 'assistant', '{"text":"","calls":[{"id":"call00001","name":"get_order","arguments":"{\"order_id\":\"A11\"}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":{"reasoning_content":"thought-of-chat"}}');
INSERT INTO messages VALUES (3, 2, 1, 1798875676.4285977, 'tool', '{"call_id":"call00001","name":"get_order","content":"{\"status\":\"pending\",\"total\":400.5,\"internal_id\":7011}","is_error":false}');
INSERT INTO messages VALUES (4, 2, 1, 1798875676.431215, 'assistant', '{"text":"Answered through chat.","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":{"reasoning_content":"Now I know."}}');
INSERT INTO messages VALUES (5, 3, 2, 1798875676.4449973, 'user', '{"text":"Tell me about A11: 茶, чай, it''s 100% 🍵","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (6, 3, 2, 1798875676.4551313, 'assistant', '{"text":"","calls":[{"id":"call00004","name":"get_margin","arguments":"{\"order_id\":\"A11\"}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":{"reasoning_content":"thought-of-chat"}}');
INSERT INTO messages VALUES (7, 3, 2, 1798875676.4551497, 'tool', '{"call_id":"call00004","name":"get_margin","content":"{\"margin\":\"margin-17\"}","is_error":false}');
INSERT INTO messages VALUES (8, 3, 2, 1798875676.4575913, 'assistant', '{"text":"Answered through chat.","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":{"reasoning_content":"Now I know."}}');
INSERT INTO messages VALUES (9, 5, 3, 1798875676.5257847, 'user', '{"text":"Tell me about A12: 茶, чай, it''s 100% 🍵","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (10, 5, 3, 1798875676.5319324, 'assistant', '{"text":"","calls":[{"id":"call00007","name":"get_order","arguments":"{\"order_id\":\"A12\"}"}],"origin":"responses 127.0.0.1:18363/v1 test","opaque":[{"type":"reasoning","id":"rs_8","summary":[],"encrypted_content":"sealed:thought-of-responses"},{"type":"function_call","id":"fc_call00007"}]}');
INSERT INTO messages VALUES (11, 5, 3, 1798875676.5319479, 'tool', '{"call_id":"call00007","name":"get_order","content":"{\"status\":\"pending\",\"total\":400.5,\"internal_id\":7012}","is_error":false}');
INSERT INTO messages VALUES (12, 5, 3, 1798875676.534137, 'assistant', '{"text":"Answered through responses.","calls":[],"origin":"responses 127.0.0.1:18363/v1 test","opaque":[{"type":"reasoning","id":"rs_9","summary":[],"encrypted_content":"sealed:Now I know."},{"type":"message","id":"msg_9","role":"assistant","phase":"final_answer","content":[{"type":"output_text","text":"Answered through responses.","annotations":[]}],"status":"completed"}]}');
INSERT INTO messages VALUES (13, 6, 4, 1798875676.5448353, 'user', '{"text":"Tell me about A12: 茶, чай, it''s 100% 🍵","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (14, 6, 4, 1798875676.5489385, 'assistant', '{"text":"","calls":[{"id":"call00010","name":"get_margin","arguments":"{\"order_id\":\"A12\"}"}],"origin":"responses 127.0.0.1:18363/v1 test","opaque":[{"type":"reasoning","id":"rs_11","summary":[],"encrypted_content":"sealed:thought-of-responses"},{"type":"function_call","id":"fc_call00010"}]}');
INSERT INTO messages VALUES (15, 6, 4, 1798875676.5489533, 'tool', '{"call_id":"call00010","name":"get_margin","content":"{\"margin\":\"margin-17\"}","is_error":false}');
INSERT INTO messages VALUES (16, 6, 4, 1798875676.5508146, 'assistant', '{"text":"Answered through responses.","calls":[],"origin":"responses 127.0.0.1:18363/v1 test","opaque":[{"type":"reasoning","id":"rs_12","summary":[],"encrypted_content":"sealed:Now I know."},{"type":"message","id":"msg_12","role":"assistant","phase":"final_answer","content":[{"type":"output_text","text":"Answered through responses.","annotations":[]}],"status":"completed"}]}');
INSERT INTO messages VALUES (17, 8, 5, 1798875677.9495664, 'user', '{"text":"Tell me about A13: 茶, чай, it''s 100% 🍵","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (18, 8, 5, 1798875677.95681, 'assistant', '{"text":"","calls":[{"id":"call00013","name":"get_order","arguments":"{\"order_id\":\"A13\"}"}],"origin":"anthropic 127.0.0.1:18363 test","opaque":{"after":"9055d87c8142d3c22d54347b","blocks":[{"type":"thinking","thinking":"thought-of-anthropic","signature":"c90e1a6cbba01375acfee3c31007768a2ec4c00e8a17e78f1660a1b947f833fd"},{"type":"tool_use"}]}}');
INSERT INTO messages VALUES (19, 8, 5, 1798875677.956831, 'tool', '{"call_id":"call00013","name":"get_order","content":"{\"status\":\"pending\",\"total\":400.5,\"internal_id\":7013}","is_error":false}');
INSERT INTO messages VALUES (20, 8, 5, 1798875677.9674087, 'assistant', '{"text":"Answered through anthropic.","calls":[],"origin":"anthropic 127.0.0.1:18363 test","opaque":{"after":"e202b6fe60b75733ed95be06","blocks":[{"type":"thinking","thinking":"Now I know.","signature":"4a7fab35f74de825e5a0a3284f211c037b2e27aa8ad188ed531e5d1ee5cb9c7b"},{"type":"text","text":"Answered through anthropic."}]}}');
INSERT INTO messages VALUES (21, 9, 6, 1798875677.9937186, 'user', '{"text":"Tell me about A13: 茶, чай, it''s 100% 🍵","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (22, 9, 6, 1798875678.002037, 'assistant', '{"text":"","calls":[{"id":"call00016","name":"get_margin","arguments":"{\"order_id\":\"A13\"}"}],"origin":"anthropic 127.0.0.1:18363 test","opaque":{"after":"7dc91f915fc8fa9eb1ac638e","blocks":[{"type":"thinking","thinking":"thought-of-anthropic","signature":"110e0e2b5c7fcb2612f0160b8b1a395e0f97aeca3576d09cf631d85388f8fbcb"},{"type":"tool_use"}]}}');
INSERT INTO messages VALUES (23, 9, 6, 1798875678.0020592, 'tool', '{"call_id":"call00016","name":"get_margin","content":"{\"margin\":\"margin-17\"}","is_error":false}');
INSERT INTO messages VALUES (24, 9, 6, 1798875678.0070417, 'assistant', '{"text":"Answered through anthropic.","calls":[],"origin":"anthropic 127.0.0.1:18363 test","opaque":{"after":"679be691933c39d0aaf2485a","blocks":[{"type":"thinking","thinking":"Now I know.","signature":"ff9accb4aa41d3c83f1f77825939df310f85187f9653bbde1a5ab8a945218afb"},{"type":"text","text":"Answered through anthropic."}]}}');
INSERT INTO messages VALUES (25, 10, 7, 1798875678.1057932, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (26, 10, 7, 1798875678.1164045, 'assistant', '{"text":"","calls":[{"id":"call00019","name":"get_margin","arguments":"{\"order_id\":\"A11\"}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (27, 10, 7, 1798875678.116422, 'tool', '{"call_id":"call00019","name":"get_margin","content":"{\"margin\":\"margin-17\"}","is_error":false}');
INSERT INTO messages VALUES (28, 10, 7, 1798875678.118512, 'assistant', '{"text":"Heard: {\"margin\":\"margin-17\"}","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (29, 10, 8, 1798875678.141685, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (30, 10, 8, 1798875678.147293, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (31, 10, 9, 1798875678.1656284, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (32, 10, 9, 1798875678.1711733, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (33, 10, 10, 1798875678.1859782, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (34, 10, 10, 1798875678.1909368, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (35, 10, 11, 1798875678.2096128, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (36, 10, 11, 1798875678.214924, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (37, 10, 12, 1798875678.232246, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (38, 10, 12, 1798875678.2394435, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (39, 10, 13, 1798875678.257597, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (40, 10, 13, 1798875678.263068, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (41, 10, 14, 1798875678.2775583, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (42, 10, 14, 1798875678.283046, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (43, 10, 15, 1798875678.2997656, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (44, 10, 15, 1798875678.3068254, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (45, 23, 16, 1798875679.8498569, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (46, 24, 17, 1798875679.888209, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (47, 23, 16, 1798875679.9164257, 'assistant', '{"text":"","calls":[{"id":"call00031","name":"my_orders","arguments":"{}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (48, 23, 16, 1798875679.9164443, 'tool', '{"call_id":"call00031","name":"my_orders","content":"{\"orders\":[\"order-of-C31\"]}","is_error":false}');
INSERT INTO messages VALUES (49, 23, 16, 1798875679.9221816, 'assistant', '{"text":"Heard: {\"orders\":[\"order-of-C31\"]}","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (50, 26, 18, 1798875679.9335303, 'user', '{"text":"said in the old group","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (51, 26, 18, 1798875679.9392047, 'assistant', '{"text":"Heard: said in the old group","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (52, 27, 19, 1798875679.9935594, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (53, 28, 20, 1798875680.0255575, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (54, 29, 21, 1798875680.0616424, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (55, 29, 21, 1798875680.095405, 'assistant', '{"text":"","calls":[{"id":"call00041","name":"refund","arguments":"{\"order_id\":\"A203\",\"amount\":150}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (56, 29, 21, 1798875680.0954425, 'tool', '{"call_id":"call00041","name":"refund","content":"{\"status\":\"awaiting approval\",\"note\":\"The user confirmed; it has not run. An approver must agree, and the user will be told.\"}","is_error":false}');
INSERT INTO messages VALUES (57, 29, 21, 1798875680.103893, 'assistant', '{"text":"Heard: {\"status\":\"awaiting approval\",\"note\":\"The user confirmed; it has not run. An approver must agree, and the user will be told.\"}","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (58, 31, 22, 1798875680.1376143, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (59, 31, 22, 1798875680.1571412, 'assistant', '{"text":"","calls":[{"id":"call00044","name":"cancel_order","arguments":"{\"order_id\":\"A206\"}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (60, 31, 22, 1798875680.1571624, 'tool', '{"call_id":"call00044","name":"cancel_order","content":"{\"status\":\"cancelled\",\"note\":\"The user cancelled it, so it did not run.\"}","is_error":true}');
INSERT INTO messages VALUES (61, 31, 22, 1798875680.1630392, 'assistant', '{"text":"Heard: {\"status\":\"cancelled\",\"note\":\"The user cancelled it, so it did not run.\"}","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (62, 33, 23, 1798875680.1884284, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (63, 33, 23, 1798875680.2335668, 'assistant', '{"text":"","calls":[{"id":"call00047","name":"refund","arguments":"{\"order_id\":\"A207\",\"amount\":90}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (64, 33, 23, 1798875680.2335865, 'tool', '{"call_id":"call00047","name":"refund","content":"{\"reference\":\"R1\"}","is_error":false}');
INSERT INTO messages VALUES (65, 33, 23, 1798875680.2419949, 'assistant', '{"text":"Heard: {\"reference\":\"R1\"}","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (66, 35, 24, 1798875680.2719138, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (67, 36, 25, 1798875680.2950218, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (68, 36, 25, 1798875680.3327124, 'assistant', '{"text":"","calls":[{"id":"call00052","name":"refund","arguments":"{\"order_id\":\"A204\",\"amount\":80}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (69, 36, 25, 1798875680.3327312, 'tool', '{"call_id":"call00052","name":"refund","content":"{\"status\":\"unknown\",\"note\":\"It may or may not have taken effect. Do not repeat it; the admins have been told.\",\"reason\":\"The service failed (HTTP 500).\"}","is_error":true}');
INSERT INTO messages VALUES (70, 36, 25, 1798875680.3419003, 'assistant', '{"text":"Heard: {\"status\":\"unknown\",\"note\":\"It may or may not have taken effect. Do not repeat it; the admins have been told.\",\"reason\":\"The service failed (HTTP 500).\"}","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (71, 38, 26, 1798875680.452983, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 16:41 Asia/Tokyo","images":[]}');
INSERT INTO messages VALUES (72, 38, 26, 1798875680.4631562, 'assistant', '{"text":"","calls":[{"id":"call00055","name":"set_reminder","arguments":"{\"text\":\"Water the tea\",\"in_minutes\":5}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (73, 38, 26, 1798875680.463195, 'tool', '{"call_id":"call00055","name":"set_reminder","content":"{\"id\":1,\"text\":\"Water the tea\",\"next\":\"Sat 2027-01-02 16:46 (Asia/Tokyo)\",\"note\":\"Set, and shown to the user.\"}","is_error":false}');
INSERT INTO messages VALUES (74, 38, 26, 1798875680.4708798, 'assistant', '{"text":"Heard: {\"id\":1,\"text\":\"Water the tea\",\"next\":\"Sat 2027-01-02 16:46 (Asia/Tokyo)\",\"note\":\"Set, and shown to the user.\"}","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (75, 40, 27, 1798875680.5004852, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (76, 40, 27, 1798875680.5046802, 'assistant', '{"text":"","calls":[{"id":"call00058","name":"set_watch","arguments":"{\"tool\":\"get_order\",\"arguments\":{\"order_id\":\"A34\"},\"field\":\"status\"}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (77, 40, 27, 1798875680.504699, 'tool', '{"call_id":"call00058","name":"set_watch","content":"{\"id\":1,\"watches\":\"get_order\",\"for\":{\"order_id\":\"A34\"},\"field\":\"status\",\"ends\":\"Sat 2027-01-16 07:41 (UTC)\",\"note\":\"Set, and shown to the user.\"}","is_error":false}');
INSERT INTO messages VALUES (78, 40, 27, 1798875680.509409, 'assistant', '{"text":"Heard: {\"id\":1,\"watches\":\"get_order\",\"for\":{\"order_id\":\"A34\"},\"field\":\"status\",\"ends\":\"Sat 2027-01-16 07:41 (UTC)\",\"note\":\"Set, and shown to the user.\"}","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (79, 47, 28, 1798875680.6576567, 'user', '{"text":"Are you open?","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (80, 47, 28, 1798875680.660223, 'assistant', '{"text":"Heard: Are you open?","calls":[],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (81, 49, 29, 1798875680.6975331, 'user', '{"text":"Cancel A208","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (82, 52, 30, 1798875680.7494946, 'user', '{"text":"Where is my order?","sent_at":"Sat 2027-01-02 07:41 UTC","images":[]}');
INSERT INTO messages VALUES (83, 52, 30, 1798875680.7551944, 'assistant', '{"text":"","calls":[{"id":"call00064","name":"get_order","arguments":"{\"order_id\":\"A43\"}"}],"origin":"chat 127.0.0.1:18363/v1 test","opaque":null}');
INSERT INTO messages VALUES (84, 52, 30, 1798875680.7552087, 'tool', '{"call_id":"call00064","name":"get_order","content":"{\"status\":\"pending\",\"total\":400.5,\"internal_id\":7043}","is_error":false}');
INSERT INTO confirmations VALUES ('5GrlUGCzAakxpBGAYAK8LA', 27, 0, 19, '19.1.0', 201, 201, 0, 'refund', '7b90bc2f6eddd055372c7be7703fc82f', '{"tool":"refund","title":"Refund","sentences":{"":"Refund {amount:.2f} of {preview.total:.2f} on order {order_id}"},"fingerprint":"846ade64ec98d12fd2b1b1f6e7cb5201dfe6735bac7de88588e09d78047603e1","arguments":{"order_id":"A201","amount":19.99},"bound":{"internal":7201},"preview":{"status":"pending","total":400.5,"internal_id":7201},"identity":{},"requester":"User 201","approver_role":null,"repeats":null,"replaces":null,"restored":false}', 'pending', 1798875680.0001636, 1798875680.0001636, 1798876580.0001636, NULL, '[]', '{}', '');
INSERT INTO confirmations VALUES ('GJgSU9dviYcd8713JpSGNQ', 28, 0, 20, '20.1.0', 202, 202, 0, 'add_note', '2a8119241221b9b3188dbb4fd30cdbf3', '{"tool":"add_note","title":"Add note","sentences":{},"fingerprint":"c1e2078252a9374eee45723951dddb3852bd284bce35b83fc31621b913e430a6","arguments":{"text":"Pack it twice"},"bound":{},"preview":null,"identity":{},"requester":"User 202","approver_role":null,"repeats":null,"replaces":null,"restored":false}', 'pending', 1798875680.0338411, 1798875680.0338411, 1798876580.0338411, NULL, '[]', '{}', '');
INSERT INTO confirmations VALUES ('0i_fbJDFk__9o6uD00RG5g', 29, 0, 21, '21.1.0', 203, 203, 0, 'refund', 'd567687f49050541e297d17aa82e224d', '{"tool":"refund","title":"Refund","sentences":{"":"Refund {amount:.2f} of {preview.total:.2f} on order {order_id}"},"fingerprint":"846ade64ec98d12fd2b1b1f6e7cb5201dfe6735bac7de88588e09d78047603e1","arguments":{"order_id":"A203","amount":150},"bound":{"internal":7203},"preview":{"status":"pending","total":400.5,"internal_id":7203},"identity":{},"requester":"User 203","approver_role":"manager","repeats":null,"replaces":null,"restored":false}', 'awaiting approval', 1798875680.0713632, 1798875680.0945082, 1798962080.0944982, NULL, '[["2027-01-02","cap:refund:amount:203",150000000]]', '{}', 'awaiting approval');
INSERT INTO confirmations VALUES ('D5bQokuQM83mW_T_HiG1RA', 31, 0, 22, '22.1.0', 206, 206, 0, 'cancel_order', '2590d39bfc900f5a0042ad6d4cf34756', '{"tool":"cancel_order","title":"Cancel order","sentences":{},"fingerprint":"1dd233ac1b71612d5f5168e65dbefe5b285ad629f34ff9c03f831872e8795dcb","arguments":{"order_id":"A206"},"bound":{},"preview":null,"identity":{},"requester":"User 206","approver_role":null,"repeats":null,"replaces":null,"restored":false}', 'cancelled', 1798875680.143033, 1798875680.1526964, NULL, NULL, '[]', '{}', 'cancelled');
INSERT INTO confirmations VALUES ('t4AS5LObtsoNl8f6p6igdw', 33, 0, 23, '23.1.0', 207, 207, 0, 'refund', '9b9e7f52a3fb131335266a3d083ffe31', '{"tool":"refund","title":"Refund","sentences":{"":"Refund {amount:.2f} of {preview.total:.2f} on order {order_id}"},"fingerprint":"846ade64ec98d12fd2b1b1f6e7cb5201dfe6735bac7de88588e09d78047603e1","arguments":{"order_id":"A207","amount":90},"bound":{"internal":7207},"preview":{"status":"pending","total":400.5,"internal_id":7207},"identity":{},"requester":"User 207","approver_role":null,"repeats":null,"replaces":null,"restored":false}', 'done', 1798875680.1953726, 1798875680.2263477, NULL, NULL, '[["2027-01-02","cap:refund:amount:207",90000000]]', '{"result":"{\"reference\":\"R1\"}","text":"Refund R1 requested","milliseconds":3}', 'done');
INSERT INTO confirmations VALUES ('xLKOhD6syx_jIjhPEDEm8Q', 35, 0, 24, '24.1.0', 205, 205, 0, 'cancel_order', 'c88ddde5ad00947b6225a631ce5ebf90', '{"tool":"cancel_order","title":"Cancel order","sentences":{},"fingerprint":"1dd233ac1b71612d5f5168e65dbefe5b285ad629f34ff9c03f831872e8795dcb","arguments":{"order_id":"A205"},"bound":{},"preview":null,"identity":{},"requester":"User 205","approver_role":null,"repeats":null,"replaces":null,"restored":false}', 'running', 1798875680.274731, 1798875680.7299469, NULL, NULL, '[]', '{}', '');
INSERT INTO confirmations VALUES ('1s7xb61p-x6Wd3CQnv5ovg', 36, 0, 25, '25.1.0', 204, 204, 0, 'refund', '935d03599abbeda418b76e23a46c5eab', '{"tool":"refund","title":"Refund","sentences":{"":"Refund {amount:.2f} of {preview.total:.2f} on order {order_id}"},"fingerprint":"846ade64ec98d12fd2b1b1f6e7cb5201dfe6735bac7de88588e09d78047603e1","arguments":{"order_id":"A204","amount":80},"bound":{"internal":7204},"preview":{"status":"pending","total":400.5,"internal_id":7204},"identity":{},"requester":"User 204","approver_role":null,"repeats":null,"replaces":null,"restored":false}', 'unknown', 1798875680.2994223, 1798875680.3311803, NULL, NULL, '[["2027-01-02","cap:refund:amount:204",80000000]]', '{"text":"The service failed (HTTP 500).","detail":"The service answered HTTP 500.","milliseconds":1}', 'unknown');
INSERT INTO confirmations VALUES ('F6ytCX4e1QRxHE4uY_luqw', 49, 0, 29, '29.1.0', 208, 208, 0, 'cancel_order', '2a67b8fd57a8950643f8e623c04c1ae3', '{"tool":"cancel_order","title":"Cancel order","sentences":{},"fingerprint":"1dd233ac1b71612d5f5168e65dbefe5b285ad629f34ff9c03f831872e8795dcb","arguments":{"order_id":"A208"},"bound":{},"preview":null,"identity":{},"requester":"User 208","approver_role":null,"repeats":null,"replaces":null,"restored":false}', 'pending', 1798875680.7015512, 1798875680.7015512, 1798876580.7015512, NULL, '[]', '{}', '');
INSERT INTO card_copies VALUES ('5GrlUGCzAakxpBGAYAK8LA', 'requester', 201, 0, 'en');
INSERT INTO card_copies VALUES ('GJgSU9dviYcd8713JpSGNQ', 'requester', 202, 0, 'en');
INSERT INTO card_copies VALUES ('0i_fbJDFk__9o6uD00RG5g', 'requester', 203, 0, 'en');
INSERT INTO card_copies VALUES ('0i_fbJDFk__9o6uD00RG5g', 'approver', 300, 0, '');
INSERT INTO card_copies VALUES ('0i_fbJDFk__9o6uD00RG5g', 'approver', 301, 0, '');
INSERT INTO card_copies VALUES ('D5bQokuQM83mW_T_HiG1RA', 'requester', 206, 0, 'en');
INSERT INTO card_copies VALUES ('t4AS5LObtsoNl8f6p6igdw', 'requester', 207, 0, 'en');
INSERT INTO card_copies VALUES ('xLKOhD6syx_jIjhPEDEm8Q', 'requester', 205, 0, 'en');
INSERT INTO card_copies VALUES ('1s7xb61p-x6Wd3CQnv5ovg', 'requester', 204, 0, 'en');
INSERT INTO card_copies VALUES ('1s7xb61p-x6Wd3CQnv5ovg', 'admin', 100, 0, 'en');
INSERT INTO card_copies VALUES ('F6ytCX4e1QRxHE4uY_luqw', 'requester', 208, 0, 'en');
INSERT INTO card_messages VALUES (201, 2, '5GrlUGCzAakxpBGAYAK8LA:requester');
INSERT INTO card_messages VALUES (202, 2, 'GJgSU9dviYcd8713JpSGNQ:requester');
INSERT INTO card_messages VALUES (203, 2, '0i_fbJDFk__9o6uD00RG5g:requester');
INSERT INTO card_messages VALUES (300, 1, '0i_fbJDFk__9o6uD00RG5g:approver');
INSERT INTO card_messages VALUES (301, 1, '0i_fbJDFk__9o6uD00RG5g:approver');
INSERT INTO card_messages VALUES (206, 2, 'D5bQokuQM83mW_T_HiG1RA:requester');
INSERT INTO card_messages VALUES (207, 2, 't4AS5LObtsoNl8f6p6igdw:requester');
INSERT INTO card_messages VALUES (205, 2, 'xLKOhD6syx_jIjhPEDEm8Q:requester');
INSERT INTO card_messages VALUES (204, 2, '1s7xb61p-x6Wd3CQnv5ovg:requester');
INSERT INTO card_messages VALUES (100, 15, '1s7xb61p-x6Wd3CQnv5ovg:admin');
INSERT INTO card_messages VALUES (-500, 1, 'handoff:36:1:text:65Uoci7Y');
INSERT INTO card_messages VALUES (36, 4, 'handoff:36:1:text:DSqoQAkp');
INSERT INTO card_messages VALUES (-500, 3, 'handoff:36:1:note:0s8I_E_p');
INSERT INTO card_messages VALUES (-500, 4, 'handoff:35:2:text:eRi_Fzmy');
INSERT INTO card_messages VALUES (35, 4, 'handoff:35:2:text:HLDGmGNB');
INSERT INTO card_messages VALUES (-500, 6, 'handoff:35:2:text:dLbEC7QU');
INSERT INTO audit VALUES (1, 1798875676.3681874, NULL, 100, '/grant', 'admin', 'ok', '21 clerk', '', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (2, 1798875676.4269304, 1, 11, 'get_order', 'read', 'ok', '{"order_id":"A11"}', '{"status":"pending","total":400.5,"internal_id":7011}', '', 1, NULL, NULL, NULL);
INSERT INTO audit VALUES (3, 1798875676.4543207, 2, 21, 'get_margin', 'read', 'ok', '{"order_id":"A11"}', '{"margin":"margin-17"}', '', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (4, 1798875676.5006146, NULL, 100, '/grant', 'admin', 'ok', '22 clerk', '', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (5, 1798875676.5300865, 3, 12, 'get_order', 'read', 'ok', '{"order_id":"A12"}', '{"status":"pending","total":400.5,"internal_id":7012}', '', 1, NULL, NULL, NULL);
INSERT INTO audit VALUES (6, 1798875676.5482345, 4, 22, 'get_margin', 'read', 'ok', '{"order_id":"A12"}', '{"margin":"margin-17"}', '', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (7, 1798875677.9080813, NULL, 100, '/grant', 'admin', 'ok', '23 clerk', '', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (8, 1798875677.9551795, 5, 13, 'get_order', 'read', 'ok', '{"order_id":"A13"}', '{"status":"pending","total":400.5,"internal_id":7013}', '', 1, NULL, NULL, NULL);
INSERT INTO audit VALUES (9, 1798875677.9994721, 6, 23, 'get_margin', 'read', 'ok', '{"order_id":"A13"}', '{"margin":"margin-17"}', '', 2, NULL, NULL, NULL);
INSERT INTO audit VALUES (10, 1798875678.114997, 7, 209, 'get_margin', 'read', 'ok', '{"order_id":"A11"}', '{"margin":"margin-17"}', '', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (11, 1798875679.7267537, NULL, 100, '/invite', 'admin', 'ok', 'clerk', '', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (12, 1798875679.7879205, NULL, 45, '/start', 'admin', 'ok', 'invitation clerk', '', '', NULL, NULL, NULL, 100);
INSERT INTO audit VALUES (13, 1798875679.8078136, NULL, 100, '/invite', 'admin', 'ok', 'manager', '', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (14, 1798875679.830896, NULL, 100, '/block', 'admin', 'ok', '46', '', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (15, 1798875679.855477, 16, 31, 'my_orders', 'read', 'refused', '{}', 'The user''s phone is not verified; they can do that in a private chat with the bot.', '', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (16, 1798875679.8906336, 17, 32, 'my_orders', 'read', 'refused', '{}', 'The user''s phone is not verified; they can do that in a private chat with the bot.', '', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (17, 1798875679.9135273, 16, 31, 'find_customer', 'read', 'ok', '{"phone":"+15550000031"}', '[{"id":"C31"}]', 'account lookup', 2, NULL, NULL, NULL);
INSERT INTO audit VALUES (18, 1798875679.9134598, 16, 31, 'my_orders', 'read', 'ok', '{"account":"C31"}', '{"orders":["order-of-C31"]}', '', 2, NULL, NULL, NULL);
INSERT INTO audit VALUES (19, 1798875680.0004141, 19, 201, 'refund', 'write', 'pending', '{"order_id":"A201","amount":19.99,"internal":7201}', '', '', NULL, '5GrlUGCzAakxpBGAYAK8LA', NULL, NULL);
INSERT INTO audit VALUES (20, 1798875679.998979, 19, 201, 'get_order', 'read', 'ok', '{"order_id":"A201"}', '{"status":"pending","total":400.5,"internal_id":7201}', 'preview', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (21, 1798875680.0339324, 20, 202, 'add_note', 'write', 'pending', '{"text":"Pack it twice"}', '', '', NULL, 'GJgSU9dviYcd8713JpSGNQ', NULL, NULL);
INSERT INTO audit VALUES (22, 1798875680.07147, 21, 203, 'refund', 'write', 'pending', '{"order_id":"A203","amount":150,"internal":7203}', '', '', NULL, '0i_fbJDFk__9o6uD00RG5g', NULL, NULL);
INSERT INTO audit VALUES (23, 1798875680.0703642, 21, 203, 'get_order', 'read', 'ok', '{"order_id":"A203"}', '{"status":"pending","total":400.5,"internal_id":7203}', 'preview', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (24, 1798875680.0896032, 21, 203, 'get_order', 'read', 'ok', '{"order_id":"A203"}', '{"status":"pending","total":400.5,"internal_id":7203}', 'preview', 4, NULL, NULL, NULL);
INSERT INTO audit VALUES (25, 1798875680.0949452, 21, 203, 'refund', 'write', 'awaiting approval', '{"order_id":"A203","amount":150,"internal":7203}', '', '', NULL, '0i_fbJDFk__9o6uD00RG5g', 203, NULL);
INSERT INTO audit VALUES (26, 1798875680.1431396, 22, 206, 'cancel_order', 'write', 'pending', '{"order_id":"A206"}', '', '', NULL, 'D5bQokuQM83mW_T_HiG1RA', NULL, NULL);
INSERT INTO audit VALUES (27, 1798875680.1528912, 22, 206, 'cancel_order', 'write', 'cancelled', '{"order_id":"A206"}', '', '', NULL, 'D5bQokuQM83mW_T_HiG1RA', NULL, NULL);
INSERT INTO audit VALUES (28, 1798875680.1954799, 23, 207, 'refund', 'write', 'pending', '{"order_id":"A207","amount":90,"internal":7207}', '', '', NULL, 't4AS5LObtsoNl8f6p6igdw', NULL, NULL);
INSERT INTO audit VALUES (29, 1798875680.1944604, 23, 207, 'get_order', 'read', 'ok', '{"order_id":"A207"}', '{"status":"pending","total":400.5,"internal_id":7207}', 'preview', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (30, 1798875680.2176147, 23, 207, 'get_order', 'read', 'ok', '{"order_id":"A207"}', '{"status":"pending","total":400.5,"internal_id":7207}', 'preview', 1, NULL, NULL, NULL);
INSERT INTO audit VALUES (31, 1798875680.2266622, 23, 207, 'refund', 'write', 'done', '{"order_id":"A207","amount":90,"internal":7207}', '{"reference":"R1"}', '', 3, 't4AS5LObtsoNl8f6p6igdw', 207, NULL);
INSERT INTO audit VALUES (32, 1798875680.2748296, 24, 205, 'cancel_order', 'write', 'pending', '{"order_id":"A205"}', '', '', NULL, 'xLKOhD6syx_jIjhPEDEm8Q', NULL, NULL);
INSERT INTO audit VALUES (33, 1798875680.2995212, 25, 204, 'refund', 'write', 'pending', '{"order_id":"A204","amount":80,"internal":7204}', '', '', NULL, '1s7xb61p-x6Wd3CQnv5ovg', NULL, NULL);
INSERT INTO audit VALUES (34, 1798875680.2985377, 25, 204, 'get_order', 'read', 'ok', '{"order_id":"A204"}', '{"status":"pending","total":400.5,"internal_id":7204}', 'preview', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (35, 1798875680.3238964, 25, 204, 'get_order', 'read', 'ok', '{"order_id":"A204"}', '{"status":"pending","total":400.5,"internal_id":7204}', 'preview', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (36, 1798875680.3314474, 25, 204, 'refund', 'write', 'unknown', '{"order_id":"A204","amount":80,"internal":7204}', 'The service failed (HTTP 500).', 'The service answered HTTP 500.', 1, '1s7xb61p-x6Wd3CQnv5ovg', 204, NULL);
INSERT INTO audit VALUES (37, 1798875680.4627213, 26, 33, 'set_reminder', 'read', 'ok', '{"text":"Water the tea","in_minutes":5}', '{"id":1,"text":"Water the tea","next":"Sat 2027-01-02 16:46 (Asia/Tokyo)","note":"Set, and shown to the user."}', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (38, 1798875680.5031981, 27, 34, 'get_order', 'read', 'ok', '{"order_id":"A34"}', '{"status":"pending","total":400.5,"internal_id":7034}', '', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (39, 1798875680.5040512, 27, 34, 'set_watch', 'read', 'ok', '{"tool":"get_order","arguments":{"order_id":"A34"},"field":"status"}', '{"id":1,"watches":"get_order","for":{"order_id":"A34"},"field":"status","ends":"Sat 2027-01-16 07:41 (UTC)","note":"Set, and shown to the user."}', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (40, 1798875680.7016482, 29, 208, 'cancel_order', 'write', 'pending', '{"order_id":"A208"}', '', '', NULL, 'F6ytCX4e1QRxHE4uY_luqw', NULL, NULL);
INSERT INTO audit VALUES (41, 1798875680.7544796, 30, 43, 'get_order', 'read', 'ok', '{"order_id":"A43"}', '{"status":"pending","total":400.5,"internal_id":7043}', '', 0, NULL, NULL, NULL);
INSERT INTO requests VALUES (1, 1798875676.4268692, 1, 11, 'test', 'reply', 756, 0, 5, 1, '');
INSERT INTO requests VALUES (2, 1798875676.4310863, 1, 11, 'test', 'reply', 834, 0, 6, 0, '');
INSERT INTO requests VALUES (3, 1798875676.4542503, 2, 21, 'test', 'reply', 994, 0, 5, 1, '');
INSERT INTO requests VALUES (4, 1798875676.4573948, 2, 21, 'test', 'reply', 1064, 0, 6, 1, '');
INSERT INTO requests VALUES (5, 1798875676.5300353, 3, 12, 'test', 'reply', 760, 0, 5, 1, '');
INSERT INTO requests VALUES (6, 1798875676.5339696, 3, 12, 'test', 'reply', 847, 0, 7, 1, '');
INSERT INTO requests VALUES (7, 1798875676.5481765, 4, 22, 'test', 'reply', 1001, 0, 5, 0, '');
INSERT INTO requests VALUES (8, 1798875676.5507047, 4, 22, 'test', 'reply', 1079, 0, 7, 0, '');
INSERT INTO requests VALUES (9, 1798875677.9551253, 5, 13, 'test', 'reply', 711, 0, 5, 1, '');
INSERT INTO requests VALUES (10, 1798875677.9671996, 5, 13, 'test', 'reply', 811, 0, 7, 1, '');
INSERT INTO requests VALUES (11, 1798875677.9994266, 6, 23, 'test', 'reply', 921, 0, 5, 1, '');
INSERT INTO requests VALUES (12, 1798875678.0068345, 6, 23, 'test', 'reply', 1012, 0, 7, 1, '');
INSERT INTO requests VALUES (13, 1798875678.1149542, 7, 209, 'test', 'reply', 984, 0, 5, 1, '');
INSERT INTO requests VALUES (14, 1798875678.1183696, 7, 209, 'test', 'reply', 1044, 0, 8, 0, '');
INSERT INTO requests VALUES (15, 1798875678.1471326, 8, 209, 'test', 'reply', 1219, 0, 145, 1, '');
INSERT INTO requests VALUES (16, 1798875678.1710205, 9, 209, 'test', 'reply', 1530, 0, 145, 1, '');
INSERT INTO requests VALUES (17, 1798875678.190786, 10, 209, 'test', 'reply', 1841, 0, 145, 1, '');
INSERT INTO requests VALUES (18, 1798875678.2147574, 11, 209, 'test', 'reply', 2152, 0, 145, 1, '');
INSERT INTO requests VALUES (19, 1798875678.2392619, 12, 209, 'test', 'reply', 2463, 0, 145, 1, '');
INSERT INTO requests VALUES (20, 1798875678.2629125, 13, 209, 'test', 'reply', 2774, 0, 145, 1, '');
INSERT INTO requests VALUES (21, 1798875678.2829053, 14, 209, 'test', 'reply', 3085, 0, 145, 1, '');
INSERT INTO requests VALUES (22, 1798875678.3025274, 15, 209, 'test', 'summary', 2000, 0, 8, 0, '');
INSERT INTO requests VALUES (23, 1798875678.306483, 15, 209, 'test', 'reply', 1508, 0, 145, 1, '');
INSERT INTO requests VALUES (24, 1798875679.8554118, 16, 31, 'test', 'reply', 746, 0, 1, 1, '');
INSERT INTO requests VALUES (25, 1798875679.8905869, 17, 32, 'test', 'reply', 746, 0, 1, 1, '');
INSERT INTO requests VALUES (26, 1798875679.9220254, 16, 31, 'test', 'reply', 802, 0, 9, 4, '');
INSERT INTO requests VALUES (27, 1798875679.939075, 18, 200, 'test', 'reply', 116, 0, 8, 1, '');
INSERT INTO requests VALUES (28, 1798875679.998816, 19, 201, 'test', 'reply', 984, 0, 9, 1, '');
INSERT INTO requests VALUES (29, 1798875680.033473, 20, 202, 'test', 'reply', 984, 0, 7, 4, '');
INSERT INTO requests VALUES (30, 1798875680.0702207, 21, 203, 'test', 'reply', 984, 0, 9, 4, '');
INSERT INTO requests VALUES (31, 1798875680.103751, 21, 203, 'test', 'reply', 1074, 0, 34, 5, '');
INSERT INTO requests VALUES (32, 1798875680.1426115, 22, 206, 'test', 'reply', 984, 0, 5, 1, '');
INSERT INTO requests VALUES (33, 1798875680.1628964, 22, 206, 'test', 'reply', 1059, 0, 21, 1, '');
INSERT INTO requests VALUES (34, 1798875680.1943417, 23, 207, 'test', 'reply', 984, 0, 8, 0, '');
INSERT INTO requests VALUES (35, 1798875680.2418814, 23, 207, 'test', 'reply', 1046, 0, 7, 3, '');
INSERT INTO requests VALUES (36, 1798875680.27438, 24, 205, 'test', 'reply', 984, 0, 5, 0, '');
INSERT INTO requests VALUES (37, 1798875680.2984288, 25, 204, 'test', 'reply', 984, 0, 8, 1, '');
INSERT INTO requests VALUES (38, 1798875680.3417358, 25, 204, 'test', 'reply', 1082, 0, 41, 3, '');
INSERT INTO requests VALUES (39, 1798875680.4624064, 26, 33, 'test', 'reply', 747, 0, 10, 5, '');
INSERT INTO requests VALUES (40, 1798875680.4707518, 26, 33, 'test', 'reply', 838, 0, 30, 1, '');
INSERT INTO requests VALUES (41, 1798875680.5029964, 27, 34, 'test', 'reply', 746, 0, 18, 1, '');
INSERT INTO requests VALUES (42, 1798875680.509177, 27, 34, 'test', 'reply', 856, 0, 39, 1, '');
INSERT INTO requests VALUES (43, 1798875680.6599963, 28, 41, 'test', 'reply', 747, 0, 6, 1, '');
INSERT INTO requests VALUES (44, 1798875680.7009022, 29, 208, 'test', 'reply', 985, 0, 5, 1, '');
INSERT INTO requests VALUES (45, 1798875680.7544484, 30, 43, 'test', 'reply', 749, 0, 5, 1, '');
INSERT INTO reminders VALUES (1, 33, 'Water the tea', NULL, 1798875980.4627228);
INSERT INTO watches VALUES (1, 34, 'get_order', '{"arguments":{"order_id":"A34"},"field":"status","equals":null,"above":null,"below":null}', '12adac54ac6f7140109391b670b3cbcd51f083d8f5ee62ce26857c794ed67d36', 0, 0, 1798875980.5041149, 1800085280.5041137);
INSERT INTO handoffs VALUES (2, 35, 44, -500, 0, 'user wrote', 1798879280.6325154);
INSERT INTO handoff_lines VALUES (2, 35, 0, 'staff', 'It ships on Monday.');
INSERT INTO handoff_lines VALUES (3, 35, 0, 'user', 'Which Monday?');
