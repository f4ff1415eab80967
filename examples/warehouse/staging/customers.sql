-- One row for each real customer. The shop keeps a row for every edit.
DROP TABLE IF EXISTS staging.customers;

CREATE TABLE staging.customers AS
WITH versions AS (
    SELECT
        *,
        row_number() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS recency
    FROM raw.customers
    WHERE NOT is_staff
)
SELECT
    v.customer_id,
    md5(lower(trim(v.email))) AS email_hash,
    coalesce(c.region, 'Unknown') AS region,
    v.signed_up_at::date AS signup_date
FROM versions AS v
LEFT JOIN raw.countries AS c ON c.country_code = v.country_code
WHERE v.recency = 1;
