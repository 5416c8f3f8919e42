create or replace function kj_worker.close_connection(connection bigint, sent bigint, received bigint)
returns void
language sql security definer set search_path = ''
as $$
  select kernel.require_service();
  update kernel.connection set closed_at = kernel.now(), bytes_sent = sent, bytes_received = received where id = $1;
$$;

comment on function kj_worker.close_connection is 'Record what a connection carried.';
