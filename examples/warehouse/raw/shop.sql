-- Copied from the shop's database every night, unchanged.

CREATE TABLE raw.customers (
    customer_id  bigint PRIMARY KEY,
    email        text NOT NULL,
    country_code char(2),
    is_staff     boolean NOT NULL DEFAULT false,
    signed_up_at timestamptz NOT NULL,
    updated_at   timestamptz NOT NULL
);

CREATE TABLE raw.orders (
    order_id    bigint PRIMARY KEY,
    customer_id bigint NOT NULL,
    status      text NOT NULL,
    currency    char(3) NOT NULL,
    coupon_code text,
    placed_at   timestamptz NOT NULL
);

CREATE TABLE raw.order_lines (
    order_id       bigint NOT NULL,
    product_id     bigint NOT NULL,
    quantity       integer NOT NULL,
    unit_cents     integer NOT NULL,
    discount_cents integer
);

CREATE TABLE raw.products (
    product_id bigint PRIMARY KEY,
    title      text NOT NULL,
    category   text,
    cost_cents integer
);

CREATE TABLE raw.refunds (
    refund_id    bigint PRIMARY KEY,
    order_id     bigint NOT NULL,
    amount_cents integer NOT NULL,
    approved     boolean NOT NULL
);
