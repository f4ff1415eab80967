DROP TABLE IF EXISTS marts.customer_value;

CREATE TABLE marts.customer_value AS
WITH history AS (
    SELECT
        customer_id,
        sum(amount_eur) AS lifetime_value,
        max(order_date) AS last_order_date
    FROM staging.orders
    GROUP BY customer_id
)
SELECT
    c.customer_id,
    c.region,
    coalesce(h.lifetime_value, 0) AS lifetime_value,
    ntile(10) OVER (PARTITION BY c.region ORDER BY h.lifetime_value DESC) AS decile,
    CASE
        WHEN h.last_order_date IS NULL THEN 'never ordered'
        WHEN h.last_order_date < current_date - 180 THEN 'lapsed'
        WHEN c.signup_date > current_date - 30 THEN 'new'
        ELSE 'active'
    END AS segment
FROM staging.customers AS c
LEFT JOIN history AS h ON h.customer_id = c.customer_id;
