-- `marks` held many kinds of thing. Those with a value get tables of their own.

-- Keys that hold no value: this was seen, sent or used.
CREATE TABLE expiring_keys (name TEXT PRIMARY KEY, expires_at DOUBLE PRECISION NOT NULL);
INSERT INTO expiring_keys (name, expires_at) SELECT name, expires_at FROM marks WHERE value = '' AND name LIKE '%:%';

CREATE TABLE flags (name TEXT PRIMARY KEY, note TEXT NOT NULL, at DOUBLE PRECISION NOT NULL);
INSERT INTO flags (name, note, at) SELECT name, '', 0 FROM marks WHERE name IN ('writes paused', 'backup');

CREATE TABLE moved_groups (old_id BIGINT PRIMARY KEY, new_id BIGINT NOT NULL);
INSERT INTO moved_groups (old_id, new_id)
SELECT CAST(SUBSTR(name, 11) AS BIGINT), CAST(value AS BIGINT) FROM marks WHERE name LIKE 'group now:%';

CREATE TABLE console_tokens (hash TEXT PRIMARY KEY, user_id BIGINT NOT NULL, expires_at DOUBLE PRECISION NOT NULL);
INSERT INTO console_tokens (hash, user_id, expires_at)
SELECT SUBSTR(name, 9), CAST(value AS BIGINT), expires_at FROM marks WHERE name LIKE 'console %';

CREATE TABLE invitations (
    token TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    inviter_id BIGINT NOT NULL,
    expires_at DOUBLE PRECISION NOT NULL
);
INSERT INTO invitations (token, role, inviter_id, expires_at) SELECT SUBSTR(name, 12),
{sqlite} json_extract(value, '$[0]'), json_extract(value, '$[1]'),
{postgres} CAST(value AS JSON) ->> 0, CAST(CAST(value AS JSON) ->> 1 AS BIGINT),
expires_at FROM marks WHERE name LIKE 'invitation:%';

CREATE TABLE email_codes (
    user_id BIGINT PRIMARY KEY,
    code TEXT NOT NULL,
    address TEXT NOT NULL,
    tries INTEGER NOT NULL,
    valid_until DOUBLE PRECISION NOT NULL,
    expires_at DOUBLE PRECISION NOT NULL
);
INSERT INTO email_codes (user_id, code, address, tries, valid_until, expires_at) SELECT CAST(SUBSTR(name, 6) AS BIGINT),
{sqlite} json_extract(value, '$.code'), json_extract(value, '$.address'),
{sqlite} json_extract(value, '$.tries'), json_extract(value, '$.until'),
{postgres} CAST(value AS JSON) ->> 'code', CAST(value AS JSON) ->> 'address',
{postgres} CAST(CAST(value AS JSON) ->> 'tries' AS INTEGER), CAST(CAST(value AS JSON) ->> 'until' AS DOUBLE PRECISION),
expires_at FROM marks WHERE name LIKE 'code:%';

DROP TABLE marks;
