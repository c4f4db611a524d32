CREATE TABLE services (service TEXT PRIMARY KEY, price REAL, minutes INTEGER);
INSERT INTO services VALUES ('haircut', 38, 45), ('coloring', 96, 110), ('manicure', 27, 40), ('massage', 72, 55);

CREATE TABLE clients (client INTEGER PRIMARY KEY, name TEXT, phone TEXT);
INSERT INTO clients VALUES (11, 'Dana', '555-0187'), (12, 'Noor', '555-0163'), (13, 'Kim', '555-0119');

CREATE TABLE slots (day TEXT, time TEXT, stylist TEXT);
INSERT INTO slots VALUES
  ('2027-03-10', '09:30', 'Rosa'), ('2027-03-10', '11:00', 'Rosa'), ('2027-03-10', '15:00', 'Theo'),
  ('2027-03-11', '10:00', 'Theo'), ('2027-03-11', '16:30', 'Rosa'),
  ('2027-03-12', '12:00', 'Rosa'), ('2027-03-12', '17:00', 'Theo'),
  ('2027-03-16', '10:00', 'Rosa'), ('2027-03-16', '14:00', 'Theo');

CREATE TABLE bookings (
  booking_id INTEGER PRIMARY KEY, client INTEGER, service TEXT, day TEXT, time TEXT, stylist TEXT,
  status TEXT DEFAULT 'booked', prepaid TEXT DEFAULT 'no', note TEXT
);
INSERT INTO bookings (booking_id, client, service, day, time, stylist, prepaid) VALUES
  (7342, 11, 'haircut', '2027-03-12', '14:30', 'Theo', 'no'),
  (7358, 12, 'manicure', '2027-03-10', '13:00', 'Rosa', 'no'),
  (7365, 12, 'massage', '2027-03-18', '11:30', 'Theo', 'no'),
  (7371, 13, 'coloring', '2027-03-10', '16:00', 'Rosa', 'yes');

CREATE VIEW free AS
SELECT * FROM slots WHERE (day, time) NOT IN (SELECT day, time FROM bookings WHERE status = 'booked');
