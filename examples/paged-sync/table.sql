CREATE TABLE IF NOT EXISTS synced_orders (
  id bigint PRIMARY KEY,
  status text NOT NULL,
  total numeric NOT NULL
)
