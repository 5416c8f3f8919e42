create or replace function kj_worker.open_connection(
  ask uuid, host text, port integer, address text, outcome text, reason text
)
returns bigint
language sql security definer set search_path = ''
as $$
  select kernel.require_service();
  insert into kernel.connection (ask_id, host, port, address, outcome, reason, opened_at)
  values ($1, $2, $3, $4, $5, $6, kernel.now())
  returning id;
$$;

comment on function kj_worker.open_connection is 'Record a confined command''s connection, before it carries anything.';
