/* Scores every customer each Monday, and writes the result back to the warehouse. */
%let weeks = 26;

libname marts postgres server='warehouse' database=shop schema=marts user=retention password='not-a-real-one';

proc sql;
    connect to postgres as dw (server='warehouse' database=shop authdomain=retention);
    create table recent as
    select * from connection to dw (
        SELECT customer_id, count(*) AS orders
        FROM staging.orders
        WHERE order_date >= current_date - 7 * &weeks
        GROUP BY customer_id
    )
    order by customer_id;
    disconnect from dw;
quit;

proc sort data=marts.customer_value out=customers(keep=customer_id decile segment);
    by customer_id;
    where segment ne 'never ordered';
run;

data marts.churn_risk(keep=customer_id score band);
    merge customers(in=known) recent;
    by customer_id;
    if known;
    score = 1 / (1 + exp(0.8 * coalesce(orders, 0) - 0.2 * decile));
    %risk_band(score, band)
run;
