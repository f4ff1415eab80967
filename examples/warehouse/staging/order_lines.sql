-- Prices in whole units of the order's currency, with the cost of what was sold.
CREATE OR REPLACE VIEW staging.order_lines AS
SELECT
    l.order_id,
    l.product_id,
    p.category,
    l.quantity,
    (l.quantity * l.unit_cents - coalesce(l.discount_cents, 0)) / 100.0 AS net_amount,
    l.quantity * p.cost_cents / 100.0 AS cost_eur
FROM raw.order_lines AS l
JOIN raw.products AS p USING (product_id);
