-- Each order in euros, at the rate of the day it was placed, net of approved refunds.
CREATE TEMPORARY TABLE order_totals AS
SELECT order_id, sum(net_amount) AS amount
FROM staging.order_lines
GROUP BY order_id;

UPDATE order_totals AS t
SET amount = t.amount - r.refunded
FROM (
    SELECT order_id, sum(amount_cents) / 100.0 AS refunded
    FROM raw.refunds
    WHERE approved
    GROUP BY order_id
) AS r
WHERE r.order_id = t.order_id;

DROP TABLE IF EXISTS staging.orders;

CREATE TABLE staging.orders AS
SELECT
    o.order_id,
    o.customer_id,
    o.placed_at::date AS order_date,
    CASE
        WHEN o.currency = 'EUR' THEN 1
        ELSE fx.to_euro
    END AS rate,
    round(t.amount * coalesce(fx.to_euro, 1), 2) AS amount_eur
FROM raw.orders AS o
JOIN order_totals AS t ON t.order_id = o.order_id
LEFT JOIN raw.exchange_rates AS fx
    ON fx.currency = o.currency
    AND fx.rate_date = o.placed_at::date
WHERE o.status NOT IN ('cancelled', 'fraud');
