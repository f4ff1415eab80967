-- The forecast runs outside the warehouse. ledger.jsonl records its steps.
COPY (SELECT order_date, region, revenue FROM marts.daily_revenue)
TO '/srv/forecast/revenue.csv' WITH (FORMAT csv, HEADER);
