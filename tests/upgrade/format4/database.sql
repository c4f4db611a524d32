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
INSERT INTO processes VALUES ('3376507758014513', 1798875769.9350471);
INSERT INTO duties VALUES ('leader', '3376507758014513');
INSERT INTO marks VALUES ('update:100200300:1000', '', 1799048561.9499755);
INSERT INTO marks VALUES ('update:100200300:1001', '', 1799048561.996134);
INSERT INTO marks VALUES ('update:100200300:1002', '', 1799048562.006434);
INSERT INTO marks VALUES ('update:100200300:1003', '', 1799048562.0420053);
INSERT INTO marks VALUES ('update:100200300:1004', '', 1799048562.0503445);
INSERT INTO marks VALUES ('update:100200300:1005', '', 1799048562.0614793);
INSERT INTO marks VALUES ('update:100200300:1006', '', 1799048563.295608);
INSERT INTO marks VALUES ('update:100200300:1007', '', 1799048563.3034377);
INSERT INTO marks VALUES ('update:100200300:1008', '', 1799048563.3136463);
INSERT INTO marks VALUES ('update:100200300:1009', '', 1799048563.3595815);
INSERT INTO marks VALUES ('update:100200300:1010', '', 1799048563.3770738);
INSERT INTO marks VALUES ('update:100200300:1011', '', 1799048563.398121);
INSERT INTO marks VALUES ('update:100200300:1012', '', 1799048563.4090855);
INSERT INTO marks VALUES ('update:100200300:1013', '', 1799048563.4203799);
INSERT INTO marks VALUES ('update:100200300:1014', '', 1799048563.4307258);
INSERT INTO marks VALUES ('update:100200300:1015', '', 1799048563.4424636);
INSERT INTO marks VALUES ('update:100200300:1016', '', 1799048563.4642675);
INSERT INTO marks VALUES ('update:100200300:1017', '', 1799048563.4746683);
INSERT INTO marks VALUES ('update:100200300:1018', '', 1799048564.9474669);
INSERT INTO marks VALUES ('update:100200300:1019', '', 1799048564.9851463);
INSERT INTO marks VALUES ('update:100200300:1020', '', 1799048564.9995613);
INSERT INTO marks VALUES ('invitation:i_qxMuz1_2Pk7ypwSGtiieq1Ct', '["manager",100]', 1799134964.999759);
INSERT INTO marks VALUES ('update:100200300:1021', '', 1799048565.0117617);
INSERT INTO marks VALUES ('update:100200300:1022', '', 1799048565.024215);
INSERT INTO marks VALUES ('update:100200300:1023', '', 1799048565.03878);
INSERT INTO marks VALUES ('update:100200300:1024', '', 1799048565.0671744);
INSERT INTO marks VALUES ('update:100200300:1025', '', 1799048565.087632);
INSERT INTO marks VALUES ('update:100200300:1026', '', 1799048565.1119933);
INSERT INTO marks VALUES ('group now:-600', '-100600', 1001798875765.112);
INSERT INTO marks VALUES ('group was:-100600', '-600', 1001798875765.112);
INSERT INTO marks VALUES ('alert:group -600', '', 1798875765.1122475);
INSERT INTO marks VALUES ('update:100200300:1027', '', 1799048565.1124237);
INSERT INTO marks VALUES ('update:100200300:1028', '', 1799048565.1290581);
INSERT INTO marks VALUES ('update:100200300:1029', '', 1799048565.163675);
INSERT INTO marks VALUES ('update:100200300:1030', '', 1799048565.1762388);
INSERT INTO marks VALUES ('update:100200300:1031', '', 1799048565.18656);
INSERT INTO marks VALUES ('call:d567687f49050541e297d17aa82e224d', '', 0.0);
INSERT INTO marks VALUES ('update:100200300:1032', '', 1799048565.2028124);
INSERT INTO marks VALUES ('update:100200300:1033', '', 1799048565.2139049);
INSERT INTO marks VALUES ('update:100200300:1034', '', 1799048565.2300043);
INSERT INTO marks VALUES ('update:100200300:1035', '', 1799048565.2406387);
INSERT INTO marks VALUES ('call:9b9e7f52a3fb131335266a3d083ffe31', '', 0.0);
INSERT INTO marks VALUES ('update:100200300:1036', '', 1799048565.270046);
INSERT INTO marks VALUES ('update:100200300:1037', '', 1799048565.2840953);
INSERT INTO marks VALUES ('update:100200300:1038', '', 1799048565.2946036);
INSERT INTO marks VALUES ('call:935d03599abbeda418b76e23a46c5eab', '', 0.0);
INSERT INTO marks VALUES ('update:100200300:1039', '', 1799048565.3657846);
INSERT INTO marks VALUES ('update:100200300:1040', '', 1799048565.4028614);
INSERT INTO marks VALUES ('update:100200300:1041', '', 1799048565.4156396);
INSERT INTO marks VALUES ('update:100200300:1042', '', 1799048565.4292648);
INSERT INTO marks VALUES ('update:100200300:1043', '', 1799048565.4429848);
INSERT INTO marks VALUES ('update:100200300:1044', '', 1799048565.4553788);
INSERT INTO marks VALUES ('update:100200300:1045', '', 1799048565.4607072);
INSERT INTO marks VALUES ('update:100200300:1046', '', 1799048565.473358);
INSERT INTO marks VALUES ('update:100200300:1047', '', 1799048565.4853764);
INSERT INTO marks VALUES ('update:100200300:1048', '', 1799048565.5007448);
INSERT INTO marks VALUES ('update:100200300:1049', '', 1799048565.5112853);
INSERT INTO marks VALUES ('export:42', '', 1798875825.5114202);
INSERT INTO marks VALUES ('update:100200300:1050', '', 1799048565.5221279);
INSERT INTO marks VALUES ('update:100200300:1051', '', 1799048565.5324004);
INSERT INTO marks VALUES ('call:c88ddde5ad00947b6225a631ce5ebf90', '', 0.0);
INSERT INTO marks VALUES ('update:100200300:1052', '', 1799048565.5432022);
INSERT INTO marks VALUES ('update:100200300:1053', '', 1799048565.554123);
INSERT INTO marks VALUES ('update:100200300:1054', '', 1799048565.5653546);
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
INSERT INTO conversations VALUES (24, 32, 32, 0, NULL, NULL, 1, 0, 0, NULL, '{"id":17,"rounds":1,"sources":[],"reply":{"text":"","calls":[{"id":"call00033","name":"my_orders","arguments":"{}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null},"slots":[{"content":null,"is_error":false,"needs":"phone","is_write":false}],"context_tokens":null,"ends_quietly":false}', NULL);
INSERT INTO conversations VALUES (26, 200, -100600, 0, NULL, NULL, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (27, 201, 201, 0, NULL, NULL, 1, 0, 0, NULL, '{"id":19,"rounds":1,"sources":[],"reply":{"text":"","calls":[{"id":"call00037","name":"refund","arguments":"{\"order_id\":\"A201\",\"amount\":19.99}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null},"slots":[{"content":null,"is_error":false,"needs":null,"is_write":true}],"context_tokens":null,"ends_quietly":false}', NULL);
INSERT INTO conversations VALUES (28, 202, 202, 0, NULL, NULL, 1, 0, 0, NULL, '{"id":20,"rounds":1,"sources":[],"reply":{"text":"","calls":[{"id":"call00039","name":"add_note","arguments":"{\"text\":\"Pack it twice\"}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null},"slots":[{"content":null,"is_error":false,"needs":null,"is_write":true}],"context_tokens":null,"ends_quietly":false}', NULL);
INSERT INTO conversations VALUES (29, 203, 203, 0, NULL, NULL, 2, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (31, 206, 206, 0, NULL, NULL, 2, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (33, 207, 207, 0, NULL, NULL, 2, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (35, 205, 205, 0, 1798875765.5328872, '3376507758014513', 2, 0, 0, NULL, '{"id":24,"rounds":1,"sources":[],"reply":{"text":"","calls":[{"id":"call00050","name":"cancel_order","arguments":"{\"order_id\":\"A205\"}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null},"slots":[{"content":null,"is_error":false,"needs":null,"is_write":true}],"context_tokens":null,"ends_quietly":false}', NULL);
INSERT INTO conversations VALUES (36, 204, 204, 0, NULL, NULL, 2, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (38, 33, 33, 0, NULL, NULL, 2, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (40, 34, 34, 0, NULL, NULL, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (41, 36, 36, 0, NULL, NULL, 3, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (42, 200, -500, 0, NULL, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (44, 35, 35, 0, NULL, NULL, 2, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (47, 41, 41, 0, NULL, NULL, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (48, 42, 42, 0, NULL, NULL, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (49, 208, 208, 0, NULL, NULL, 1, 0, 0, NULL, '{"id":29,"rounds":1,"sources":[],"reply":{"text":"","calls":[{"id":"call00062","name":"cancel_order","arguments":"{\"order_id\":\"A208\"}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null},"slots":[{"content":null,"is_error":false,"needs":null,"is_write":true}],"context_tokens":null,"ends_quietly":false}', NULL);
INSERT INTO conversations VALUES (51, 44, 44, 0, 1798875765.5434268, '3376507758014513', 1, 0, 0, NULL, NULL, NULL);
INSERT INTO conversations VALUES (52, 43, 43, 0, 1798875765.5656009, '3376507758014513', 1, 0, 0, NULL, '{"id":30,"rounds":1,"sources":[{"title":"Get order","outcome":"ok","heading":"get_order {\"order_id\":\"A43\"}","raw_result":null,"credit":null}],"reply":null,"slots":[],"context_tokens":null,"ends_quietly":false}', NULL);
INSERT INTO inbox VALUES (29, 41, 'news', NULL, 1798875765.4556568, '{"text":"{\"handoff_ended\":\"Staff handed the chat back.\",\"said_meanwhile\":[{\"staff\":\"It ships on Monday.\"}]}","about":"handoff"}');
INSERT INTO inbox VALUES (33, 51, 'message', 'attachment', 1798875765.5434115, '{"text":"My list","sent_at":1798875765,"attachment":{"kind":"document","file_id":"74e9479c9bed8eb19ea0498e","name":"list.txt","mime_type":"text/plain","size":16,"seconds":0},"message_id":1}');
INSERT INTO inbox VALUES (35, 52, 'message', NULL, 1798875765.565584, '{"text":"And one more thing","sent_at":1798875765,"attachment":null,"message_id":2}');
INSERT INTO outbox VALUES (77, 41, 'sendMessage', NULL, '{"text":"Heard: Are you open?\n\nNo tools used","entities":[{"type":"italic","offset":22,"length":13}],"reply_markup":null}');
INSERT INTO outbox VALUES (78, 42, 'sendDocument', NULL, '{"name":"my-data.json","content":"ewogICJwcm9maWxlIjogewogICAgInRlbGVncmFtX2lkIjogNDIsCiAgICAicGhvbmUiOiBudWxsLAogICAgImVtYWlsIjogbnVsbCwKICAgICJhY2NvdW50IjogbnVsbCwKICAgICJuYW1lIjogIlVzZXIgNDIiLAogICAgImxhbmd1YWdlIjogImVuIiwKICAgICJ0aW1lem9uZSI6IG51bGwKICB9LAogICJyb2xlcyI6IFtdLAogICJjb252ZXJzYXRpb25zIjogWwogICAgW10KICBdLAogICJ3cml0ZXMiOiBbXSwKICAicmVtaW5kZXJzIjogW10sCiAgIndhdGNoZXMiOiBbXSwKICAid2l0aF9zdGFmZiI6IFtdCn0="}');
INSERT INTO outbox VALUES (79, 208, 'sendKeyed', 'Blz0LfyTGdI2ZJtt3c5E6g:requester', '{"text":"Cancel order\norder_id: A208","entities":[{"type":"bold","offset":0,"length":12},{"type":"code","offset":23,"length":4}],"reply_markup":{"inline_keyboard":[[{"text":"Confirm","callback_data":"c:Blz0LfyTGdI2ZJtt3c5E6g:y","style":"success"},{"text":"Cancel","callback_data":"c:Blz0LfyTGdI2ZJtt3c5E6g:n","style":"danger"}],[{"text":"Edit","callback_data":"c:Blz0LfyTGdI2ZJtt3c5E6g:e"}]]}}');
INSERT INTO turns VALUES (1, 2, 1798875761.9974325);
INSERT INTO turns VALUES (2, 3, 1798875762.0070043);
INSERT INTO turns VALUES (3, 5, 1798875762.0512114);
INSERT INTO turns VALUES (4, 6, 1798875762.0621426);
INSERT INTO turns VALUES (5, 8, 1798875763.3044298);
INSERT INTO turns VALUES (6, 9, 1798875763.314409);
INSERT INTO turns VALUES (7, 10, 1798875763.3610888);
INSERT INTO turns VALUES (8, 10, 1798875763.3781002);
INSERT INTO turns VALUES (9, 10, 1798875763.3992314);
INSERT INTO turns VALUES (10, 10, 1798875763.4099782);
INSERT INTO turns VALUES (11, 10, 1798875763.4212632);
INSERT INTO turns VALUES (12, 10, 1798875763.4315505);
INSERT INTO turns VALUES (13, 10, 1798875763.4435658);
INSERT INTO turns VALUES (14, 10, 1798875763.465367);
INSERT INTO turns VALUES (15, 10, 1798875763.475491);
INSERT INTO turns VALUES (16, 23, 1798875765.0257633);
INSERT INTO turns VALUES (17, 24, 1798875765.0399587);
INSERT INTO turns VALUES (18, 26, 1798875765.0892184);
INSERT INTO turns VALUES (19, 27, 1798875765.1315973);
INSERT INTO turns VALUES (20, 28, 1798875765.164786);
INSERT INTO turns VALUES (21, 29, 1798875765.177335);
INSERT INTO turns VALUES (22, 31, 1798875765.203985);
INSERT INTO turns VALUES (23, 33, 1798875765.2313342);
INSERT INTO turns VALUES (24, 35, 1798875765.2709234);
INSERT INTO turns VALUES (25, 36, 1798875765.2855926);
INSERT INTO turns VALUES (26, 38, 1798875765.403773);
INSERT INTO turns VALUES (27, 40, 1798875765.4165561);
INSERT INTO turns VALUES (28, 47, 1798875765.503242);
INSERT INTO turns VALUES (29, 49, 1798875765.523311);
INSERT INTO turns VALUES (30, 52, 1798875765.5559509);
INSERT INTO messages VALUES (1, 2, 1, 1798875761.9975111, 'user', '{"text":"Tell me about A11: 茶, чай, it''s 100% 🍵","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (2, 2, 1, 1798875762.0024483, 'assistant', '{"text":"","calls":[{"id":"call00001","name":"get_order","arguments":"{\"order_id\":\"A11\"}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":{"reasoning_content":"thought-of-chat"}}');
INSERT INTO messages VALUES (3, 2, 1, 1798875762.0024657, 'tool', '{"call_id":"call00001","name":"get_order","content":"{\"status\":\"pending\",\"total\":400.5,\"internal_id\":7011}","is_error":false}');
INSERT INTO messages VALUES (4, 2, 1, 1798875762.004478, 'assistant', '{"text":"Answered through chat.","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":{"reasoning_content":"Now I know."}}');
INSERT INTO messages VALUES (5, 3, 2, 1798875762.0070543, 'user', '{"text":"Tell me about A11: 茶, чай, it''s 100% 🍵","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (6, 3, 2, 1798875762.0092003, 'assistant', '{"text":"","calls":[{"id":"call00004","name":"get_margin","arguments":"{\"order_id\":\"A11\"}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":{"reasoning_content":"thought-of-chat"}}');
INSERT INTO messages VALUES (7, 3, 2, 1798875762.0092163, 'tool', '{"call_id":"call00004","name":"get_margin","content":"{\"margin\":\"margin-17\"}","is_error":false}');
INSERT INTO messages VALUES (8, 3, 2, 1798875762.0105402, 'assistant', '{"text":"Answered through chat.","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":{"reasoning_content":"Now I know."}}');
INSERT INTO messages VALUES (9, 5, 3, 1798875762.0512822, 'user', '{"text":"Tell me about A12: 茶, чай, it''s 100% 🍵","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (10, 5, 3, 1798875762.054164, 'assistant', '{"text":"","calls":[{"id":"call00007","name":"get_order","arguments":"{\"order_id\":\"A12\"}"}],"origin":"responses 127.0.0.1:11363/v1 test","opaque":[{"type":"reasoning","id":"rs_8","summary":[],"encrypted_content":"sealed:thought-of-responses"},{"type":"function_call","id":"fc_call00007"}]}');
INSERT INTO messages VALUES (11, 5, 3, 1798875762.0541818, 'tool', '{"call_id":"call00007","name":"get_order","content":"{\"status\":\"pending\",\"total\":400.5,\"internal_id\":7012}","is_error":false}');
INSERT INTO messages VALUES (12, 5, 3, 1798875762.0555346, 'assistant', '{"text":"Answered through responses.","calls":[],"origin":"responses 127.0.0.1:11363/v1 test","opaque":[{"type":"reasoning","id":"rs_9","summary":[],"encrypted_content":"sealed:Now I know."},{"type":"message","id":"msg_9","role":"assistant","phase":"final_answer","content":[{"type":"output_text","text":"Answered through responses.","annotations":[]}],"status":"completed"}]}');
INSERT INTO messages VALUES (13, 6, 4, 1798875762.0621934, 'user', '{"text":"Tell me about A12: 茶, чай, it''s 100% 🍵","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (14, 6, 4, 1798875762.0643806, 'assistant', '{"text":"","calls":[{"id":"call00010","name":"get_margin","arguments":"{\"order_id\":\"A12\"}"}],"origin":"responses 127.0.0.1:11363/v1 test","opaque":[{"type":"reasoning","id":"rs_11","summary":[],"encrypted_content":"sealed:thought-of-responses"},{"type":"function_call","id":"fc_call00010"}]}');
INSERT INTO messages VALUES (15, 6, 4, 1798875762.0643961, 'tool', '{"call_id":"call00010","name":"get_margin","content":"{\"margin\":\"margin-17\"}","is_error":false}');
INSERT INTO messages VALUES (16, 6, 4, 1798875762.0658352, 'assistant', '{"text":"Answered through responses.","calls":[],"origin":"responses 127.0.0.1:11363/v1 test","opaque":[{"type":"reasoning","id":"rs_12","summary":[],"encrypted_content":"sealed:Now I know."},{"type":"message","id":"msg_12","role":"assistant","phase":"final_answer","content":[{"type":"output_text","text":"Answered through responses.","annotations":[]}],"status":"completed"}]}');
INSERT INTO messages VALUES (17, 8, 5, 1798875763.304496, 'user', '{"text":"Tell me about A13: 茶, чай, it''s 100% 🍵","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (18, 8, 5, 1798875763.3077676, 'assistant', '{"text":"","calls":[{"id":"call00013","name":"get_order","arguments":"{\"order_id\":\"A13\"}"}],"origin":"anthropic 127.0.0.1:11363 test","opaque":{"after":"cdf0c891ccb33fa98a4de061","blocks":[{"type":"thinking","thinking":"thought-of-anthropic","signature":"277444637dc3d8a67681565ecbbd7a1eaa0a9a13c826b7219e1bc5b8bc3227db"},{"type":"tool_use"}]}}');
INSERT INTO messages VALUES (19, 8, 5, 1798875763.3077867, 'tool', '{"call_id":"call00013","name":"get_order","content":"{\"status\":\"pending\",\"total\":400.5,\"internal_id\":7013}","is_error":false}');
INSERT INTO messages VALUES (20, 8, 5, 1798875763.3095577, 'assistant', '{"text":"Answered through anthropic.","calls":[],"origin":"anthropic 127.0.0.1:11363 test","opaque":{"after":"44378c9f188665981f1ae3d3","blocks":[{"type":"thinking","thinking":"Now I know.","signature":"14f0c87e871312d5b6a8862793e5f21c2375136e012cae2c8d65917555f9c7af"},{"type":"text","text":"Answered through anthropic."}]}}');
INSERT INTO messages VALUES (21, 9, 6, 1798875763.3144486, 'user', '{"text":"Tell me about A13: 茶, чай, it''s 100% 🍵","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (22, 9, 6, 1798875763.3165064, 'assistant', '{"text":"","calls":[{"id":"call00016","name":"get_margin","arguments":"{\"order_id\":\"A13\"}"}],"origin":"anthropic 127.0.0.1:11363 test","opaque":{"after":"e96964068c08442ba4bb0c0a","blocks":[{"type":"thinking","thinking":"thought-of-anthropic","signature":"9433a734c1df36adc9842e1e1b4e6cdd8a410ce6245fb40a1f7d74371ac62179"},{"type":"tool_use"}]}}');
INSERT INTO messages VALUES (23, 9, 6, 1798875763.3165195, 'tool', '{"call_id":"call00016","name":"get_margin","content":"{\"margin\":\"margin-17\"}","is_error":false}');
INSERT INTO messages VALUES (24, 9, 6, 1798875763.3182852, 'assistant', '{"text":"Answered through anthropic.","calls":[],"origin":"anthropic 127.0.0.1:11363 test","opaque":{"after":"0a4de910206b89ee0d3ed7a6","blocks":[{"type":"thinking","thinking":"Now I know.","signature":"50bc4c710bca0182a26043311ba0824545a25767ad459bdb65e9bba60c3a9102"},{"type":"text","text":"Answered through anthropic."}]}}');
INSERT INTO messages VALUES (25, 10, 7, 1798875763.361155, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (26, 10, 7, 1798875763.366164, 'assistant', '{"text":"","calls":[{"id":"call00019","name":"get_margin","arguments":"{\"order_id\":\"A11\"}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (27, 10, 7, 1798875763.3661792, 'tool', '{"call_id":"call00019","name":"get_margin","content":"{\"margin\":\"margin-17\"}","is_error":false}');
INSERT INTO messages VALUES (28, 10, 7, 1798875763.3678849, 'assistant', '{"text":"Heard: {\"margin\":\"margin-17\"}","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (29, 10, 8, 1798875763.3781612, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (30, 10, 8, 1798875763.3830216, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (31, 10, 9, 1798875763.399295, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (32, 10, 9, 1798875763.4017653, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (33, 10, 10, 1798875763.4100294, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (34, 10, 10, 1798875763.4120843, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (35, 10, 11, 1798875763.421343, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (36, 10, 11, 1798875763.4235811, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (37, 10, 12, 1798875763.431597, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (38, 10, 12, 1798875763.433738, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (39, 10, 13, 1798875763.4436216, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (40, 10, 13, 1798875763.4463854, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (41, 10, 14, 1798875763.465429, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (42, 10, 14, 1798875763.4682953, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (43, 10, 15, 1798875763.475537, 'user', '{"text":"More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. ","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (44, 10, 15, 1798875763.479513, 'assistant', '{"text":"Heard: More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong. More about oolong.","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (45, 23, 16, 1798875765.0259387, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (46, 24, 17, 1798875765.0400147, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (47, 23, 16, 1798875765.0784426, 'assistant', '{"text":"","calls":[{"id":"call00031","name":"my_orders","arguments":"{}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (48, 23, 16, 1798875765.078465, 'tool', '{"call_id":"call00031","name":"my_orders","content":"{\"orders\":[\"order-of-C31\"]}","is_error":false}');
INSERT INTO messages VALUES (49, 23, 16, 1798875765.0819807, 'assistant', '{"text":"Heard: {\"orders\":[\"order-of-C31\"]}","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (50, 26, 18, 1798875765.0892708, 'user', '{"text":"said in the old group","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (51, 26, 18, 1798875765.0938134, 'assistant', '{"text":"Heard: said in the old group","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (52, 27, 19, 1798875765.1316624, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (53, 28, 20, 1798875765.1648536, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (54, 29, 21, 1798875765.1773982, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (55, 29, 21, 1798875765.1925755, 'assistant', '{"text":"","calls":[{"id":"call00041","name":"refund","arguments":"{\"order_id\":\"A203\",\"amount\":150}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (56, 29, 21, 1798875765.192608, 'tool', '{"call_id":"call00041","name":"refund","content":"{\"status\":\"awaiting approval\",\"note\":\"The user confirmed; it has not run. An approver must agree, and the user will be told.\"}","is_error":false}');
INSERT INTO messages VALUES (57, 29, 21, 1798875765.1959596, 'assistant', '{"text":"Heard: {\"status\":\"awaiting approval\",\"note\":\"The user confirmed; it has not run. An approver must agree, and the user will be told.\"}","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (58, 31, 22, 1798875765.20404, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (59, 31, 22, 1798875765.2153413, 'assistant', '{"text":"","calls":[{"id":"call00044","name":"cancel_order","arguments":"{\"order_id\":\"A206\"}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (60, 31, 22, 1798875765.2153609, 'tool', '{"call_id":"call00044","name":"cancel_order","content":"{\"status\":\"cancelled\",\"note\":\"The user cancelled it, so it did not run.\"}","is_error":true}');
INSERT INTO messages VALUES (61, 31, 22, 1798875765.2185874, 'assistant', '{"text":"Heard: {\"status\":\"cancelled\",\"note\":\"The user cancelled it, so it did not run.\"}","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (62, 33, 23, 1798875765.2313986, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (63, 33, 23, 1798875765.254524, 'assistant', '{"text":"","calls":[{"id":"call00047","name":"refund","arguments":"{\"order_id\":\"A207\",\"amount\":90}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (64, 33, 23, 1798875765.254547, 'tool', '{"call_id":"call00047","name":"refund","content":"{\"reference\":\"R1\"}","is_error":false}');
INSERT INTO messages VALUES (65, 33, 23, 1798875765.258041, 'assistant', '{"text":"Heard: {\"reference\":\"R1\"}","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (66, 35, 24, 1798875765.2709887, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (67, 36, 25, 1798875765.2856514, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (68, 36, 25, 1798875765.3311021, 'assistant', '{"text":"","calls":[{"id":"call00052","name":"refund","arguments":"{\"order_id\":\"A204\",\"amount\":80}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (69, 36, 25, 1798875765.3311288, 'tool', '{"call_id":"call00052","name":"refund","content":"{\"status\":\"unknown\",\"note\":\"It may or may not have taken effect. Do not repeat it; the admins have been told.\",\"reason\":\"The service failed (HTTP 500).\"}","is_error":true}');
INSERT INTO messages VALUES (70, 36, 25, 1798875765.3484674, 'assistant', '{"text":"Heard: {\"status\":\"unknown\",\"note\":\"It may or may not have taken effect. Do not repeat it; the admins have been told.\",\"reason\":\"The service failed (HTTP 500).\"}","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (71, 38, 26, 1798875765.4038339, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 16:42 Asia/Tokyo","images":[]}');
INSERT INTO messages VALUES (72, 38, 26, 1798875765.4065764, 'assistant', '{"text":"","calls":[{"id":"call00055","name":"set_reminder","arguments":"{\"text\":\"Water the tea\",\"in_minutes\":5}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (73, 38, 26, 1798875765.4065974, 'tool', '{"call_id":"call00055","name":"set_reminder","content":"{\"id\":1,\"text\":\"Water the tea\",\"next\":\"Sat 2027-01-02 16:47 (Asia/Tokyo)\",\"note\":\"Set, and shown to the user.\"}","is_error":false}');
INSERT INTO messages VALUES (74, 38, 26, 1798875765.4103384, 'assistant', '{"text":"Heard: {\"id\":1,\"text\":\"Water the tea\",\"next\":\"Sat 2027-01-02 16:47 (Asia/Tokyo)\",\"note\":\"Set, and shown to the user.\"}","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (75, 40, 27, 1798875765.4166079, 'user', '{"text":"Please","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (76, 40, 27, 1798875765.4198642, 'assistant', '{"text":"","calls":[{"id":"call00058","name":"set_watch","arguments":"{\"tool\":\"get_order\",\"arguments\":{\"order_id\":\"A34\"},\"field\":\"status\"}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (77, 40, 27, 1798875765.4198818, 'tool', '{"call_id":"call00058","name":"set_watch","content":"{\"id\":1,\"watches\":\"get_order\",\"for\":{\"order_id\":\"A34\"},\"field\":\"status\",\"ends\":\"Sat 2027-01-16 07:42 (UTC)\",\"note\":\"Set, and shown to the user.\"}","is_error":false}');
INSERT INTO messages VALUES (78, 40, 27, 1798875765.4223058, 'assistant', '{"text":"Heard: {\"id\":1,\"watches\":\"get_order\",\"for\":{\"order_id\":\"A34\"},\"field\":\"status\",\"ends\":\"Sat 2027-01-16 07:42 (UTC)\",\"note\":\"Set, and shown to the user.\"}","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (79, 47, 28, 1798875765.503305, 'user', '{"text":"Are you open?","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (80, 47, 28, 1798875765.5076225, 'assistant', '{"text":"Heard: Are you open?","calls":[],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (81, 49, 29, 1798875765.52337, 'user', '{"text":"Cancel A208","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (82, 52, 30, 1798875765.5560174, 'user', '{"text":"Where is my order?","sent_at":"Sat 2027-01-02 07:42 UTC","images":[]}');
INSERT INTO messages VALUES (83, 52, 30, 1798875765.5601091, 'assistant', '{"text":"","calls":[{"id":"call00064","name":"get_order","arguments":"{\"order_id\":\"A43\"}"}],"origin":"chat 127.0.0.1:11363/v1 test","opaque":null}');
INSERT INTO messages VALUES (84, 52, 30, 1798875765.5601318, 'tool', '{"call_id":"call00064","name":"get_order","content":"{\"status\":\"pending\",\"total\":400.5,\"internal_id\":7043}","is_error":false}');
INSERT INTO confirmations VALUES ('wKGgijtdArNYQCRdzb53gA', 27, 0, 19, '19.1.0', 201, 201, 0, 'refund', '7b90bc2f6eddd055372c7be7703fc82f', '{"tool":"refund","title":"Refund","sentences":{"":"Refund {amount:.2f} of {preview.total:.2f} on order {order_id}"},"fingerprint":"99ab3a6334385a6d52829cd26a88da413f66955ef235a3bb6666143ce949ed7c","arguments":{"order_id":"A201","amount":19.99},"bound":{"internal":7201},"preview":{"status":"pending","total":400.5,"internal_id":7201},"identity":{},"requester":"User 201","approver_role":null,"repeats":null,"replaces":null,"restored":false}', 'pending', 1798875765.14649, 1798875765.14649, 1798876665.14649, NULL, '[]', '{}', '');
INSERT INTO confirmations VALUES ('wiZPEMdoEjJ5ytAGqKrylw', 28, 0, 20, '20.1.0', 202, 202, 0, 'add_note', '2a8119241221b9b3188dbb4fd30cdbf3', '{"tool":"add_note","title":"Add note","sentences":{},"fingerprint":"c1e2078252a9374eee45723951dddb3852bd284bce35b83fc31621b913e430a6","arguments":{"text":"Pack it twice"},"bound":{},"preview":null,"identity":{},"requester":"User 202","approver_role":null,"repeats":null,"replaces":null,"restored":false}', 'pending', 1798875765.168147, 1798875765.168147, 1798876665.168147, NULL, '[]', '{}', '');
INSERT INTO confirmations VALUES ('vCpBudAFr90ehAdnjdrHeA', 29, 0, 21, '21.1.0', 203, 203, 0, 'refund', 'd567687f49050541e297d17aa82e224d', '{"tool":"refund","title":"Refund","sentences":{"":"Refund {amount:.2f} of {preview.total:.2f} on order {order_id}"},"fingerprint":"99ab3a6334385a6d52829cd26a88da413f66955ef235a3bb6666143ce949ed7c","arguments":{"order_id":"A203","amount":150},"bound":{"internal":7203},"preview":{"status":"pending","total":400.5,"internal_id":7203},"identity":{},"requester":"User 203","approver_role":"manager","repeats":null,"replaces":null,"restored":false}', 'awaiting approval', 1798875765.1814795, 1798875765.191638, 1798962165.191628, NULL, '[["2027-01-02","cap:refund:amount:203",150000000]]', '{}', 'awaiting approval');
INSERT INTO confirmations VALUES ('K5faXWyQ8aYeS-5jPV2s9w', 31, 0, 22, '22.1.0', 206, 206, 0, 'cancel_order', '2590d39bfc900f5a0042ad6d4cf34756', '{"tool":"cancel_order","title":"Cancel order","sentences":{},"fingerprint":"6da3e627756011294069f5eea34588fced7faddaae6fdc72543aba9b6de49719","arguments":{"order_id":"A206"},"bound":{},"preview":null,"identity":{},"requester":"User 206","approver_role":null,"repeats":null,"replaces":null,"restored":false}', 'cancelled', 1798875765.2077782, 1798875765.2141304, NULL, NULL, '[]', '{}', 'cancelled');
INSERT INTO confirmations VALUES ('CQAO2S3GDQ7CfuF7nSG-4Q', 33, 0, 23, '23.1.0', 207, 207, 0, 'refund', '9b9e7f52a3fb131335266a3d083ffe31', '{"tool":"refund","title":"Refund","sentences":{"":"Refund {amount:.2f} of {preview.total:.2f} on order {order_id}"},"fingerprint":"99ab3a6334385a6d52829cd26a88da413f66955ef235a3bb6666143ce949ed7c","arguments":{"order_id":"A207","amount":90},"bound":{"internal":7207},"preview":{"status":"pending","total":400.5,"internal_id":7207},"identity":{},"requester":"User 207","approver_role":null,"repeats":null,"replaces":null,"restored":false}', 'done', 1798875765.2353723, 1798875765.2525468, NULL, NULL, '[["2027-01-02","cap:refund:amount:207",90000000]]', '{"result":"{\"reference\":\"R1\"}","text":"Refund R1 requested","milliseconds":1}', 'done');
INSERT INTO confirmations VALUES ('nwxzX6EUz7khsqcncyYOmg', 35, 0, 24, '24.1.0', 205, 205, 0, 'cancel_order', 'c88ddde5ad00947b6225a631ce5ebf90', '{"tool":"cancel_order","title":"Cancel order","sentences":{},"fingerprint":"6da3e627756011294069f5eea34588fced7faddaae6fdc72543aba9b6de49719","arguments":{"order_id":"A205"},"bound":{},"preview":null,"identity":{},"requester":"User 205","approver_role":null,"repeats":null,"replaces":null,"restored":false}', 'running', 1798875765.2737613, 1798875765.5366416, NULL, NULL, '[]', '{}', '');
INSERT INTO confirmations VALUES ('c7weDijI0bDClchsxMvz7w', 36, 0, 25, '25.1.0', 204, 204, 0, 'refund', '935d03599abbeda418b76e23a46c5eab', '{"tool":"refund","title":"Refund","sentences":{"":"Refund {amount:.2f} of {preview.total:.2f} on order {order_id}"},"fingerprint":"99ab3a6334385a6d52829cd26a88da413f66955ef235a3bb6666143ce949ed7c","arguments":{"order_id":"A204","amount":80},"bound":{"internal":7204},"preview":{"status":"pending","total":400.5,"internal_id":7204},"identity":{},"requester":"User 204","approver_role":null,"repeats":null,"replaces":null,"restored":false}', 'unknown', 1798875765.2920399, 1798875765.3273041, NULL, NULL, '[["2027-01-02","cap:refund:amount:204",80000000]]', '{"text":"The service failed (HTTP 500).","detail":"The service answered HTTP 500.","milliseconds":1}', 'unknown');
INSERT INTO confirmations VALUES ('Blz0LfyTGdI2ZJtt3c5E6g', 49, 0, 29, '29.1.0', 208, 208, 0, 'cancel_order', '2a67b8fd57a8950643f8e623c04c1ae3', '{"tool":"cancel_order","title":"Cancel order","sentences":{},"fingerprint":"6da3e627756011294069f5eea34588fced7faddaae6fdc72543aba9b6de49719","arguments":{"order_id":"A208"},"bound":{},"preview":null,"identity":{},"requester":"User 208","approver_role":null,"repeats":null,"replaces":null,"restored":false}', 'pending', 1798875765.5259137, 1798875765.5259137, 1798876665.5259137, NULL, '[]', '{}', '');
INSERT INTO card_copies VALUES ('wKGgijtdArNYQCRdzb53gA', 'requester', 201, 0, 'en');
INSERT INTO card_copies VALUES ('wiZPEMdoEjJ5ytAGqKrylw', 'requester', 202, 0, 'en');
INSERT INTO card_copies VALUES ('vCpBudAFr90ehAdnjdrHeA', 'requester', 203, 0, 'en');
INSERT INTO card_copies VALUES ('vCpBudAFr90ehAdnjdrHeA', 'approver', 300, 0, '');
INSERT INTO card_copies VALUES ('vCpBudAFr90ehAdnjdrHeA', 'approver', 301, 0, '');
INSERT INTO card_copies VALUES ('K5faXWyQ8aYeS-5jPV2s9w', 'requester', 206, 0, 'en');
INSERT INTO card_copies VALUES ('CQAO2S3GDQ7CfuF7nSG-4Q', 'requester', 207, 0, 'en');
INSERT INTO card_copies VALUES ('nwxzX6EUz7khsqcncyYOmg', 'requester', 205, 0, 'en');
INSERT INTO card_copies VALUES ('c7weDijI0bDClchsxMvz7w', 'requester', 204, 0, 'en');
INSERT INTO card_copies VALUES ('c7weDijI0bDClchsxMvz7w', 'admin', 100, 0, 'en');
INSERT INTO card_copies VALUES ('Blz0LfyTGdI2ZJtt3c5E6g', 'requester', 208, 0, 'en');
INSERT INTO card_messages VALUES (201, 2, 'wKGgijtdArNYQCRdzb53gA:requester');
INSERT INTO card_messages VALUES (202, 2, 'wiZPEMdoEjJ5ytAGqKrylw:requester');
INSERT INTO card_messages VALUES (203, 2, 'vCpBudAFr90ehAdnjdrHeA:requester');
INSERT INTO card_messages VALUES (300, 1, 'vCpBudAFr90ehAdnjdrHeA:approver');
INSERT INTO card_messages VALUES (301, 1, 'vCpBudAFr90ehAdnjdrHeA:approver');
INSERT INTO card_messages VALUES (206, 2, 'K5faXWyQ8aYeS-5jPV2s9w:requester');
INSERT INTO card_messages VALUES (207, 2, 'CQAO2S3GDQ7CfuF7nSG-4Q:requester');
INSERT INTO card_messages VALUES (205, 2, 'nwxzX6EUz7khsqcncyYOmg:requester');
INSERT INTO card_messages VALUES (204, 2, 'c7weDijI0bDClchsxMvz7w:requester');
INSERT INTO card_messages VALUES (100, 15, 'c7weDijI0bDClchsxMvz7w:admin');
INSERT INTO card_messages VALUES (-500, 1, 'handoff:36:1:text:PK7IQec-');
INSERT INTO card_messages VALUES (36, 4, 'handoff:36:1:text:TU60zUSO');
INSERT INTO card_messages VALUES (-500, 3, 'handoff:36:1:note:eH4GRYGZ');
INSERT INTO card_messages VALUES (-500, 4, 'handoff:35:2:text:v0k9epI-');
INSERT INTO card_messages VALUES (35, 4, 'handoff:35:2:text:PiKh9Jj5');
INSERT INTO card_messages VALUES (-500, 6, 'handoff:35:2:text:PDMnR20G');
INSERT INTO audit VALUES (1, 1798875761.9524293, NULL, 100, '/grant', 'admin', 'ok', '21 clerk', '', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (2, 1798875762.000125, 1, 11, 'get_order', 'read', 'ok', '{"order_id":"A11"}', '{"status":"pending","total":400.5,"internal_id":7011}', '', 1, NULL, NULL, NULL);
INSERT INTO audit VALUES (3, 1798875762.0086145, 2, 21, 'get_margin', 'read', 'ok', '{"order_id":"A11"}', '{"margin":"margin-17"}', '', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (4, 1798875762.042573, NULL, 100, '/grant', 'admin', 'ok', '22 clerk', '', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (5, 1798875762.0529323, 3, 12, 'get_order', 'read', 'ok', '{"order_id":"A12"}', '{"status":"pending","total":400.5,"internal_id":7012}', '', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (6, 1798875762.0637617, 4, 22, 'get_margin', 'read', 'ok', '{"order_id":"A12"}', '{"margin":"margin-17"}', '', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (7, 1798875763.295949, NULL, 100, '/grant', 'admin', 'ok', '23 clerk', '', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (8, 1798875763.306601, 5, 13, 'get_order', 'read', 'ok', '{"order_id":"A13"}', '{"status":"pending","total":400.5,"internal_id":7013}', '', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (9, 1798875763.315981, 6, 23, 'get_margin', 'read', 'ok', '{"order_id":"A13"}', '{"margin":"margin-17"}', '', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (10, 1798875763.3643079, 7, 209, 'get_margin', 'read', 'ok', '{"order_id":"A11"}', '{"margin":"margin-17"}', '', 1, NULL, NULL, NULL);
INSERT INTO audit VALUES (11, 1798875764.9483712, NULL, 100, '/invite', 'admin', 'ok', 'clerk', '', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (12, 1798875764.985483, NULL, 45, '/start', 'admin', 'ok', 'invitation clerk', '', '', NULL, NULL, NULL, 100);
INSERT INTO audit VALUES (13, 1798875764.9997313, NULL, 100, '/invite', 'admin', 'ok', 'manager', '', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (14, 1798875765.011919, NULL, 100, '/block', 'admin', 'ok', '46', '', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (15, 1798875765.0287433, 16, 31, 'my_orders', 'read', 'refused', '{}', 'The user''s phone is not verified; they can do that in a private chat with the bot.', '', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (16, 1798875765.0428817, 17, 32, 'my_orders', 'read', 'refused', '{}', 'The user''s phone is not verified; they can do that in a private chat with the bot.', '', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (17, 1798875765.0712483, 16, 31, 'find_customer', 'read', 'ok', '{"phone":"+15550000031"}', '[{"id":"C31"}]', 'account lookup', 5, NULL, NULL, NULL);
INSERT INTO audit VALUES (18, 1798875765.071191, 16, 31, 'my_orders', 'read', 'ok', '{"account":"C31"}', '{"orders":["order-of-C31"]}', '', 6, NULL, NULL, NULL);
INSERT INTO audit VALUES (19, 1798875765.1468186, 19, 201, 'refund', 'write', 'pending', '{"order_id":"A201","amount":19.99,"internal":7201}', '', '', NULL, 'wKGgijtdArNYQCRdzb53gA', NULL, NULL);
INSERT INTO audit VALUES (20, 1798875765.1381187, 19, 201, 'get_order', 'read', 'ok', '{"order_id":"A201"}', '{"status":"pending","total":400.5,"internal_id":7201}', 'preview', 3, NULL, NULL, NULL);
INSERT INTO audit VALUES (21, 1798875765.1682498, 20, 202, 'add_note', 'write', 'pending', '{"text":"Pack it twice"}', '', '', NULL, 'wiZPEMdoEjJ5ytAGqKrylw', NULL, NULL);
INSERT INTO audit VALUES (22, 1798875765.181591, 21, 203, 'refund', 'write', 'pending', '{"order_id":"A203","amount":150,"internal":7203}', '', '', NULL, 'vCpBudAFr90ehAdnjdrHeA', NULL, NULL);
INSERT INTO audit VALUES (23, 1798875765.1803532, 21, 203, 'get_order', 'read', 'ok', '{"order_id":"A203"}', '{"status":"pending","total":400.5,"internal_id":7203}', 'preview', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (24, 1798875765.1899638, 21, 203, 'get_order', 'read', 'ok', '{"order_id":"A203"}', '{"status":"pending","total":400.5,"internal_id":7203}', 'preview', 1, NULL, NULL, NULL);
INSERT INTO audit VALUES (25, 1798875765.1920931, 21, 203, 'refund', 'write', 'awaiting approval', '{"order_id":"A203","amount":150,"internal":7203}', '', '', NULL, 'vCpBudAFr90ehAdnjdrHeA', 203, NULL);
INSERT INTO audit VALUES (26, 1798875765.207925, 22, 206, 'cancel_order', 'write', 'pending', '{"order_id":"A206"}', '', '', NULL, 'K5faXWyQ8aYeS-5jPV2s9w', NULL, NULL);
INSERT INTO audit VALUES (27, 1798875765.2143142, 22, 206, 'cancel_order', 'write', 'cancelled', '{"order_id":"A206"}', '', '', NULL, 'K5faXWyQ8aYeS-5jPV2s9w', NULL, NULL);
INSERT INTO audit VALUES (28, 1798875765.235491, 23, 207, 'refund', 'write', 'pending', '{"order_id":"A207","amount":90,"internal":7207}', '', '', NULL, 'CQAO2S3GDQ7CfuF7nSG-4Q', NULL, NULL);
INSERT INTO audit VALUES (29, 1798875765.2342534, 23, 207, 'get_order', 'read', 'ok', '{"order_id":"A207"}', '{"status":"pending","total":400.5,"internal_id":7207}', 'preview', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (30, 1798875765.2469985, 23, 207, 'get_order', 'read', 'ok', '{"order_id":"A207"}', '{"status":"pending","total":400.5,"internal_id":7207}', 'preview', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (31, 1798875765.2528746, 23, 207, 'refund', 'write', 'done', '{"order_id":"A207","amount":90,"internal":7207}', '{"reference":"R1"}', '', 1, 'CQAO2S3GDQ7CfuF7nSG-4Q', 207, NULL);
INSERT INTO audit VALUES (32, 1798875765.2738655, 24, 205, 'cancel_order', 'write', 'pending', '{"order_id":"A205"}', '', '', NULL, 'nwxzX6EUz7khsqcncyYOmg', NULL, NULL);
INSERT INTO audit VALUES (33, 1798875765.2921576, 25, 204, 'refund', 'write', 'pending', '{"order_id":"A204","amount":80,"internal":7204}', '', '', NULL, 'c7weDijI0bDClchsxMvz7w', NULL, NULL);
INSERT INTO audit VALUES (34, 1798875765.2910469, 25, 204, 'get_order', 'read', 'ok', '{"order_id":"A204"}', '{"status":"pending","total":400.5,"internal_id":7204}', 'preview', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (35, 1798875765.2986913, 25, 204, 'get_order', 'read', 'ok', '{"order_id":"A204"}', '{"status":"pending","total":400.5,"internal_id":7204}', 'preview', 2, NULL, NULL, NULL);
INSERT INTO audit VALUES (36, 1798875765.3276634, 25, 204, 'refund', 'write', 'unknown', '{"order_id":"A204","amount":80,"internal":7204}', 'The service failed (HTTP 500).', 'The service answered HTTP 500.', 1, 'c7weDijI0bDClchsxMvz7w', 204, NULL);
INSERT INTO audit VALUES (37, 1798875765.4062269, 26, 33, 'set_reminder', 'read', 'ok', '{"text":"Water the tea","in_minutes":5}', '{"id":1,"text":"Water the tea","next":"Sat 2027-01-02 16:47 (Asia/Tokyo)","note":"Set, and shown to the user."}', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (38, 1798875765.4186366, 27, 34, 'get_order', 'read', 'ok', '{"order_id":"A34"}', '{"status":"pending","total":400.5,"internal_id":7034}', '', 0, NULL, NULL, NULL);
INSERT INTO audit VALUES (39, 1798875765.419407, 27, 34, 'set_watch', 'read', 'ok', '{"tool":"get_order","arguments":{"order_id":"A34"},"field":"status"}', '{"id":1,"watches":"get_order","for":{"order_id":"A34"},"field":"status","ends":"Sat 2027-01-16 07:42 (UTC)","note":"Set, and shown to the user."}', '', NULL, NULL, NULL, NULL);
INSERT INTO audit VALUES (40, 1798875765.5260189, 29, 208, 'cancel_order', 'write', 'pending', '{"order_id":"A208"}', '', '', NULL, 'Blz0LfyTGdI2ZJtt3c5E6g', NULL, NULL);
INSERT INTO audit VALUES (41, 1798875765.5590131, 30, 43, 'get_order', 'read', 'ok', '{"order_id":"A43"}', '{"status":"pending","total":400.5,"internal_id":7043}', '', 0, NULL, NULL, NULL);
INSERT INTO requests VALUES (1, 1798875762.0000563, 1, 11, 'test', 'reply', 756, 0, 5, 1, '');
INSERT INTO requests VALUES (2, 1798875762.0043373, 1, 11, 'test', 'reply', 834, 0, 6, 1, '');
INSERT INTO requests VALUES (3, 1798875762.008576, 2, 21, 'test', 'reply', 994, 0, 5, 0, '');
INSERT INTO requests VALUES (4, 1798875762.0104237, 2, 21, 'test', 'reply', 1064, 0, 6, 0, '');
INSERT INTO requests VALUES (5, 1798875762.052885, 3, 12, 'test', 'reply', 760, 0, 5, 0, '');
INSERT INTO requests VALUES (6, 1798875762.0554054, 3, 12, 'test', 'reply', 847, 0, 7, 0, '');
INSERT INTO requests VALUES (7, 1798875762.0637233, 4, 22, 'test', 'reply', 1001, 0, 5, 0, '');
INSERT INTO requests VALUES (8, 1798875762.0657132, 4, 22, 'test', 'reply', 1079, 0, 7, 0, '');
INSERT INTO requests VALUES (9, 1798875763.3065605, 5, 13, 'test', 'reply', 711, 0, 5, 1, '');
INSERT INTO requests VALUES (10, 1798875763.3094466, 5, 13, 'test', 'reply', 811, 0, 7, 0, '');
INSERT INTO requests VALUES (11, 1798875763.3159552, 6, 23, 'test', 'reply', 921, 0, 5, 0, '');
INSERT INTO requests VALUES (12, 1798875763.3181744, 6, 23, 'test', 'reply', 1012, 0, 7, 0, '');
INSERT INTO requests VALUES (13, 1798875763.364269, 7, 209, 'test', 'reply', 984, 0, 5, 1, '');
INSERT INTO requests VALUES (14, 1798875763.3676772, 7, 209, 'test', 'reply', 1044, 0, 8, 0, '');
INSERT INTO requests VALUES (15, 1798875763.3828819, 8, 209, 'test', 'reply', 1219, 0, 145, 1, '');
INSERT INTO requests VALUES (16, 1798875763.4016292, 9, 209, 'test', 'reply', 1530, 0, 145, 1, '');
INSERT INTO requests VALUES (17, 1798875763.4119585, 10, 209, 'test', 'reply', 1841, 0, 145, 1, '');
INSERT INTO requests VALUES (18, 1798875763.4234545, 11, 209, 'test', 'reply', 2152, 0, 145, 1, '');
INSERT INTO requests VALUES (19, 1798875763.4336185, 12, 209, 'test', 'reply', 2463, 0, 145, 1, '');
INSERT INTO requests VALUES (20, 1798875763.4462588, 13, 209, 'test', 'reply', 2774, 0, 145, 1, '');
INSERT INTO requests VALUES (21, 1798875763.468146, 14, 209, 'test', 'reply', 3085, 0, 145, 1, '');
INSERT INTO requests VALUES (22, 1798875763.477354, 15, 209, 'test', 'summary', 2000, 0, 8, 1, '');
INSERT INTO requests VALUES (23, 1798875763.479368, 15, 209, 'test', 'reply', 1508, 0, 145, 1, '');
INSERT INTO requests VALUES (24, 1798875765.0286658, 16, 31, 'test', 'reply', 746, 0, 1, 1, '');
INSERT INTO requests VALUES (25, 1798875765.042829, 17, 32, 'test', 'reply', 746, 0, 1, 1, '');
INSERT INTO requests VALUES (26, 1798875765.0818133, 16, 31, 'test', 'reply', 802, 0, 9, 2, '');
INSERT INTO requests VALUES (27, 1798875765.0936706, 18, 200, 'test', 'reply', 116, 0, 8, 2, '');
INSERT INTO requests VALUES (28, 1798875765.137932, 19, 201, 'test', 'reply', 984, 0, 9, 3, '');
INSERT INTO requests VALUES (29, 1798875765.167678, 20, 202, 'test', 'reply', 984, 0, 7, 1, '');
INSERT INTO requests VALUES (30, 1798875765.1802082, 21, 203, 'test', 'reply', 984, 0, 9, 1, '');
INSERT INTO requests VALUES (31, 1798875765.195808, 21, 203, 'test', 'reply', 1074, 0, 34, 2, '');
INSERT INTO requests VALUES (32, 1798875765.207358, 22, 206, 'test', 'reply', 984, 0, 5, 1, '');
INSERT INTO requests VALUES (33, 1798875765.218403, 22, 206, 'test', 'reply', 1059, 0, 21, 2, '');
INSERT INTO requests VALUES (34, 1798875765.234126, 23, 207, 'test', 'reply', 984, 0, 8, 1, '');
INSERT INTO requests VALUES (35, 1798875765.2578573, 23, 207, 'test', 'reply', 1046, 0, 7, 1, '');
INSERT INTO requests VALUES (36, 1798875765.273369, 24, 205, 'test', 'reply', 984, 0, 5, 1, '');
INSERT INTO requests VALUES (37, 1798875765.2909274, 25, 204, 'test', 'reply', 984, 0, 8, 1, '');
INSERT INTO requests VALUES (38, 1798875765.348207, 25, 204, 'test', 'reply', 1082, 0, 41, 6, '');
INSERT INTO requests VALUES (39, 1798875765.4059317, 26, 33, 'test', 'reply', 747, 0, 10, 1, '');
INSERT INTO requests VALUES (40, 1798875765.410181, 26, 33, 'test', 'reply', 838, 0, 30, 1, '');
INSERT INTO requests VALUES (41, 1798875765.4184852, 27, 34, 'test', 'reply', 746, 0, 18, 1, '');
INSERT INTO requests VALUES (42, 1798875765.4220822, 27, 34, 'test', 'reply', 856, 0, 39, 1, '');
INSERT INTO requests VALUES (43, 1798875765.5074315, 28, 41, 'test', 'reply', 747, 0, 6, 1, '');
INSERT INTO requests VALUES (44, 1798875765.525501, 29, 208, 'test', 'reply', 985, 0, 5, 1, '');
INSERT INTO requests VALUES (45, 1798875765.5589657, 30, 43, 'test', 'reply', 749, 0, 5, 1, '');
INSERT INTO reminders VALUES (1, 33, 'Water the tea', NULL, 1798876065.4062293);
INSERT INTO watches VALUES (1, 34, 'get_order', '{"arguments":{"order_id":"A34"},"field":"status","equals":null,"above":null,"below":null}', '12adac54ac6f7140109391b670b3cbcd51f083d8f5ee62ce26857c794ed67d36', 0, 0, 1798876065.4194663, 1800085365.4194653);
INSERT INTO handoffs VALUES (2, 35, 44, -500, 0, 'user wrote', 1798879365.4857914);
INSERT INTO handoff_lines VALUES (2, 35, 0, 'staff', 'It ships on Monday.');
INSERT INTO handoff_lines VALUES (3, 35, 0, 'user', 'Which Monday?');
