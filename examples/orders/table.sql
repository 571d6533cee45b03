-- Sample orders. An `orders` table that is already there is left as it is.
DO $$
BEGIN
  IF to_regclass('orders') IS NULL THEN
    CREATE TABLE orders (
      id bigint PRIMARY KEY,
      customer text NOT NULL,
      status text NOT NULL,
      total numeric(10, 2) NOT NULL,
      placed_at timestamptz NOT NULL DEFAULT now()
    );
    INSERT INTO orders
    SELECT
      id,
      'Customer ' || (1 + id % 12),
      (ARRAY['shipped', 'pending', 'delivered'])[1 + id % 3],
      19.5 + id * 7 % 180,
      date_trunc('second', now()) - (50 - id) * interval '2 hours'
    FROM generate_series(1, 50) AS id;
  END IF;
END
$$
