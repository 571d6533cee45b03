CREATE TABLE IF NOT EXISTS partner_orders (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  customer text NOT NULL,
  total numeric(12, 2) NOT NULL,
  status text NOT NULL DEFAULT 'open'
)
