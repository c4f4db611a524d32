INSERT INTO clients VALUES (21, 'Jo', '555-0128'), (22, 'Mika', '555-0174'), (23, 'Lee', '555-0196');

INSERT INTO slots VALUES
  ('2027-03-19', '09:00', 'Ines'), ('2027-03-19', '13:30', 'Omar'),
  ('2027-03-23', '11:15', 'Ines'), ('2027-03-23', '18:00', 'Omar'), ('2027-03-25', '15:45', 'Ines');

INSERT INTO bookings (booking_id, client, service, day, time, stylist, prepaid) VALUES
  (8516, 21, 'coloring', '2027-03-17', '12:15', 'Ines', 'no'),
  (8529, 22, 'haircut', '2027-03-22', '10:45', 'Omar', 'no'),
  (8533, 22, 'manicure', '2027-03-24', '17:30', 'Ines', 'no'),
  (8547, 23, 'massage', '2027-03-22', '15:15', 'Omar', 'yes');
