-- Amounts are in cents. A customer is a Telegram id.
CREATE TABLE items (id TEXT PRIMARY KEY, product TEXT, variant TEXT, price INTEGER, stock INTEGER CHECK (stock >= 0));
CREATE TABLE orders (id TEXT PRIMARY KEY, customer INTEGER, status TEXT);
CREATE TABLE order_items (order_id TEXT REFERENCES orders, item_id TEXT REFERENCES items, paid INTEGER, PRIMARY KEY (order_id, item_id));
CREATE TABLE gift_cards (code TEXT PRIMARY KEY, customer INTEGER, balance INTEGER CHECK (balance >= 0));
CREATE TABLE exchanges (id INTEGER PRIMARY KEY, order_id TEXT REFERENCES orders, returned TEXT, sent TEXT, charged INTEGER);

INSERT INTO items VALUES
    ('7730021', 'Rain jacket', 'blue, M', 8900, 4),
    ('7730458', 'Rain jacket', 'blue, L', 9450, 2),
    ('7730460', 'Rain jacket', 'red, L', 9450, 0),
    ('7730777', 'Rain jacket', 'lined, L', 14900, 3),
    ('5120003', 'Hiking socks', 'wool', 1800, 30),
    ('5120009', 'Hiking socks', 'cotton', 1200, 12),
    ('9001100', 'Head torch', '300 lm', 3500, 7);
INSERT INTO orders VALUES ('A-20417', 111, 'delivered'), ('A-20502', 111, 'shipped'), ('A-20388', 222, 'delivered');
INSERT INTO order_items VALUES
    ('A-20417', '7730021', 8900), ('A-20417', '5120003', 1500), ('A-20502', '7730021', 8900), ('A-20388', '7730021', 8900);
INSERT INTO gift_cards VALUES ('GIFT-4821', 111, 2500), ('GIFT-7710', 222, 20000);
