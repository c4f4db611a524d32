ALTER TABLE inbox RENAME COLUMN errand TO task;
UPDATE inbox SET kind = 'task' WHERE kind = 'errand';
