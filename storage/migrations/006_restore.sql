-- Format 4 only flagged the cards that were open in a backup, and let them run.
INSERT INTO marks (name, value, expires_at) SELECT 'backup', '', 1e12 WHERE EXISTS (
    SELECT 1 FROM confirmations WHERE state IN ('pending', 'awaiting approval') AND proposal LIKE '%"restored"_true}'
) ON CONFLICT DO NOTHING;

UPDATE confirmations SET state = 'unknown', expires_at = NULL, outcome = '{"restored" : true}'
WHERE state IN ('pending', 'awaiting approval') AND proposal LIKE '%"restored"_true}';
