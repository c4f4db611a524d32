-- Times are the salon's own, as 2027-01-31T14:00. Every service takes one slot of an hour.
CREATE TABLE clients (id INTEGER PRIMARY KEY, name TEXT NOT NULL, phone TEXT NOT NULL UNIQUE, notes TEXT);
CREATE TABLE services (name TEXT PRIMARY KEY, price NUMERIC NOT NULL);
CREATE TABLE hours (stylist TEXT NOT NULL, weekday INTEGER NOT NULL, time TEXT NOT NULL); -- Sunday is 0
CREATE TABLE bookings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    client INTEGER NOT NULL REFERENCES clients,
    service TEXT NOT NULL REFERENCES services,
    stylist TEXT NOT NULL,
    starts TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'CONFIRMED' -- or CANCELLED, as a calendar spells them
);
CREATE UNIQUE INDEX one_client_at_a_time ON bookings (stylist, starts) WHERE status = 'CONFIRMED';

-- The next 60 days. 'localtime' is the server's, so give it the salon's zone: TZ=Europe/Berlin.
CREATE VIEW free_slots AS
WITH RECURSIVE days (day) AS (
    SELECT date('now', 'localtime') UNION ALL SELECT date(day, '+1 day') FROM days LIMIT 60
)
SELECT day, day || 'T' || time AS starts, stylist FROM days JOIN hours ON weekday = strftime('%w', day)
WHERE datetime(starts) > datetime('now', 'localtime') AND NOT EXISTS (
    SELECT 1 FROM bookings b WHERE b.stylist = hours.stylist AND b.starts = day || 'T' || time AND status = 'CONFIRMED'
);

INSERT INTO services VALUES ('Cut', 42), ('Colour', 68.5), ('Blow-dry', 25);
INSERT INTO hours
SELECT stylist.value, weekday.value, time.value
FROM json_each('["Mia", "Jonas"]') stylist, json_each('[2, 3, 4, 5, 6]') weekday,
    json_each('["10:00", "11:00", "14:00", "15:00", "16:00"]') time;
