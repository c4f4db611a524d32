CREATE TABLE products (
    sku text PRIMARY KEY,
    name text NOT NULL,
    price numeric(10, 2) NOT NULL,
    stock integer NOT NULL CHECK (stock >= 0)
);

CREATE TABLE orders (
    id bigint PRIMARY KEY,
    customer bigint NOT NULL, -- a Telegram id
    sku text NOT NULL REFERENCES products,
    quantity integer NOT NULL,
    total numeric(10, 2) NOT NULL,
    status text NOT NULL
);

INSERT INTO products VALUES ('T-1', 'Sencha 100 g', 8.90, 40), ('T-2', 'Oolong 100 g', 12.50, 7);

INSERT INTO orders VALUES
    (1001, 111, 'T-2', 2, 25.00, 'pending'),
    (1002, 111, 'T-1', 1, 8.90, 'shipped'),
    (1003, 222, 'T-1', 3, 26.70, 'pending');
