-- The monthly figures that go to the board.
CREATE OR REPLACE VIEW reports.board_pack AS
WITH monthly AS (
    SELECT date_trunc('month', order_date)::date AS month, sum(revenue) AS revenue
    FROM marts.daily_revenue
    GROUP BY 1
),
margins AS (
    SELECT month, sum(margin) / nullif(sum(sales), 0) AS margin_share
    FROM marts.category_margin
    GROUP BY month
)
SELECT
    month,
    monthly.revenue,
    monthly.revenue / lag(monthly.revenue, 12) OVER (ORDER BY month) - 1 AS growth,
    margins.margin_share
FROM monthly
LEFT JOIN margins USING (month);
