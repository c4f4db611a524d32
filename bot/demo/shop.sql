-- The sample shop. All of it is made up. Money is kept in cents.
-- To make the database: sqlite3 shop.db < shop.sql

CREATE TABLE products (
    sku TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    name_es TEXT NOT NULL,
    name_ru TEXT NOT NULL,
    name_zh TEXT NOT NULL,
    price_cents INTEGER NOT NULL,
    in_stock INTEGER NOT NULL CHECK (in_stock >= 0)
);

CREATE TABLE orders (
    id TEXT PRIMARY KEY,
    customer_id INTEGER NOT NULL, -- their Telegram id
    sku TEXT NOT NULL REFERENCES products,
    quantity INTEGER NOT NULL,
    total_cents INTEGER NOT NULL,
    refunded_cents INTEGER NOT NULL DEFAULT 0 CHECK (refunded_cents <= total_cents),
    status TEXT NOT NULL CHECK (status IN ('pending', 'shipped', 'delivered', 'cancelled')),
    placed_on TEXT NOT NULL,
    paid INTEGER NOT NULL DEFAULT 0,
    cancelled_by INTEGER
);

CREATE TABLE refunds (
    id INTEGER PRIMARY KEY,
    order_id TEXT NOT NULL REFERENCES orders,
    cents INTEGER NOT NULL CHECK (cents > 0),
    clerk_id INTEGER NOT NULL,
    made_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE returns (
    order_id TEXT PRIMARY KEY REFERENCES orders,
    decision TEXT CHECK (decision IN ('accepted', 'refused'))
);

CREATE TABLE preferences (
    customer_id INTEGER PRIMARY KEY,
    preference TEXT NOT NULL
);

CREATE TABLE daily_sales (
    day TEXT NOT NULL, -- the last seven
    cents INTEGER NOT NULL
);

CREATE TABLE closing_prices (
    symbol TEXT NOT NULL,
    company TEXT NOT NULL,
    day TEXT NOT NULL,
    close_cents INTEGER NOT NULL,
    PRIMARY KEY (symbol, day)
);

INSERT INTO products VALUES
    ('TEA-JAS', 'Jasmine tea', 'Té de jazmín', 'Жасминовый чай', '茉莉花茶', 1250, 42),
    ('TEA-OOL', 'Oolong tea', 'Té oolong', 'Улун', '乌龙茶', 1800, 7),
    ('TEA-MAT', 'Matcha', 'Matcha', 'Матча', '抹茶', 2400, 0),
    ('POT-IRN', 'Iron teapot', 'Tetera de hierro', 'Чугунный чайник', '铁茶壶', 8900, 12),
    ('SET-GFT', 'Gift set', 'Set de regalo', 'Подарочный набор', '礼盒', 16000, 25);

INSERT INTO orders (id, customer_id, sku, quantity, total_cents, status, placed_on) VALUES
    ('DD20250001', 101, 'TEA-JAS', 3, 3750, 'shipped', date('now', '-3 days')),
    ('DD20250002', 101, 'TEA-OOL', 2, 3600, 'pending', date('now', '-1 day')),
    ('DD20250003', 101, 'SET-GFT', 4, 64000, 'delivered', date('now', '-12 days')),
    ('DD20250004', 102, 'POT-IRN', 1, 8900, 'pending', date('now')),
    ('DD20250005', 102, 'TEA-MAT', 2, 4800, 'delivered', date('now', '-20 days'));

UPDATE orders SET paid = 1 WHERE id <> 'DD20250002';

INSERT INTO returns (order_id) VALUES ('DD20250005');

INSERT INTO daily_sales
SELECT date('now', (key - 7) || ' days'), value FROM json_each('[41250, 38600, 52900, 47350, 68400, 91200, 73850]');

INSERT INTO closing_prices VALUES
    ('ACME', 'Acme Tea', date('now', '-2 days'), 125075),
    ('ACME', 'Acme Tea', date('now', '-1 day'), 126450),
    ('KETL', 'Example Kettles', date('now', '-2 days'), 6810),
    ('KETL', 'Example Kettles', date('now', '-1 day'), 6792);
