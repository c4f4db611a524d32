-- What the page "To improve" and the weekly report count. An ordinary turn adds to none of these.

-- What the audit does not hold: a thumbs-down, a hand-off, and a value that the model made up.
CREATE TABLE findings (
    id {serial},
    at DOUBLE PRECISION NOT NULL,
    kind TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    turn_id BIGINT NOT NULL, -- 0 when there is none
    tool TEXT NOT NULL,
    reason TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX findings_by_kind ON findings (kind, at);
CREATE INDEX findings_by_user ON findings (user_id, turn_id);

-- SQLite uses these only for a query with the same conditions: see storage/findings.py and storage/browsing.py.
CREATE INDEX audit_not_found ON audit (at, turn_id) WHERE detail = 'nothing found';
CREATE INDEX audit_refused ON audit (at, turn_id) WHERE outcome IN ('refused', 'failed') AND detail <> 'made up' AND detail NOT LIKE 'settled by %' AND result NOT LIKE 'The user''s % is not verified%';
CREATE INDEX audit_declined ON audit (at, turn_id) WHERE outcome IN ('cancelled', 'rejected', 'expired');
CREATE INDEX audit_decided ON audit (id) WHERE (approved_by IS NOT NULL OR detail LIKE 'settled by %' OR detail LIKE 'rejected by %');
