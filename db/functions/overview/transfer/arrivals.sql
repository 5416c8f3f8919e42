create or replace function kernel.arrivals(wanted text)
returns setof kernel.arrival
language sql stable
as $$ select * from kernel.arrival a where a.xact = pg_current_xact_id() and a.type = wanted $$;

comment on function kernel.arrivals is 'The records of one type that this transaction has staged.';
