-- Several writes can share a card, and those of them that need approval share the approvers' card.
ALTER TABLE confirmations ADD COLUMN approval_card_id TEXT NOT NULL DEFAULT '';
CREATE INDEX confirmations_by_card ON confirmations (card_id);
CREATE INDEX confirmations_by_approval_card ON confirmations (approval_card_id);
CREATE INDEX confirmations_by_turn ON confirmations (turn_id);
