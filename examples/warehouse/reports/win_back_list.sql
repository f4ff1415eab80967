-- Run by hand before each campaign.
SELECT v.customer_id, c.email_hash, v.lifetime_value
FROM marts.customer_value AS v
JOIN staging.customers AS c USING (customer_id)
WHERE v.segment = 'lapsed' AND v.decile <= 3
ORDER BY v.lifetime_value DESC;
