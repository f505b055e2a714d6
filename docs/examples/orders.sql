-- Loads a million orders, indexes them, and then looks up only the oldest tenth.
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, note TEXT);
INSERT INTO orders
    SELECT value, value * 2654435761 % 1000003, printf('%0100d', value)
    FROM generate_series(1, 1000000);
CREATE INDEX by_customer ON orders(customer);
SELECT sum(length(note))
    FROM generate_series(1, 2000000) CROSS JOIN orders ON id = 1 + value * 2654435761 % 100003;
