CREATE MATERIALIZED VIEW marts.category_margin AS
SELECT
    date_trunc('month', o.order_date)::date AS month,
    l.category,
    sum(l.net_amount * o.rate) AS sales,
    sum(l.net_amount * o.rate - l.cost_eur) AS margin
FROM staging.order_lines AS l
JOIN staging.orders AS o ON o.order_id = l.order_id
GROUP BY 1, 2;
