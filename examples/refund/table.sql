CREATE TABLE IF NOT EXISTS refunds (
  id text PRIMARY KEY,
  order_id bigint NOT NULL,
  cents bigint NOT NULL,
  approved_by text NOT NULL,
  approved_at timestamptz NOT NULL DEFAULT now()
)
