CREATE TABLE IF NOT EXISTS marts.daily_revenue (
    order_date date NOT NULL,
    region     text NOT NULL,
    revenue    numeric(14, 2) NOT NULL,
    orders     integer NOT NULL
);

-- Refunds arrive late, so the last 30 days are worked out again on every run.
MERGE INTO marts.daily_revenue AS d
USING (
    SELECT
        o.order_date,
        c.region,
        sum(o.amount_eur) AS revenue,
        count(o.order_id) AS orders
    FROM staging.orders AS o
    JOIN staging.customers AS c ON c.customer_id = o.customer_id
    WHERE o.order_date >= current_date - 30
    GROUP BY o.order_date, c.region
) AS fresh
ON d.order_date = fresh.order_date AND d.region = fresh.region
WHEN MATCHED THEN
    UPDATE SET revenue = fresh.revenue, orders = fresh.orders
WHEN NOT MATCHED THEN
    INSERT (order_date, region, revenue, orders)
    VALUES (fresh.order_date, fresh.region, fresh.revenue, fresh.orders);
