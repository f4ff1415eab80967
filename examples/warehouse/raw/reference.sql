-- Kept up to date by the finance team.

CREATE TABLE raw.exchange_rates (
    currency  char(3) NOT NULL,
    rate_date date NOT NULL,
    to_euro   numeric(12, 6) NOT NULL
);

CREATE TABLE raw.countries (
    country_code char(2) PRIMARY KEY,
    country_name text NOT NULL,
    region       text NOT NULL
);
