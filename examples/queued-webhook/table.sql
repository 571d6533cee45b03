CREATE TABLE IF NOT EXISTS payments (
  event_id text PRIMARY KEY,
  charge_id text NOT NULL,
  amount bigint NOT NULL,
  recorded_at timestamptz NOT NULL DEFAULT now()
)
