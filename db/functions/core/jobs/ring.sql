create or replace function kernel.ring(target bigint)
returns void
language plpgsql
as $$
begin
  perform pg_notify('kj_context', uid::text) from kernel.context where id = target;
end $$;

comment on function kernel.ring is
  'Ring the doorbell: send the context''s id, and nothing else, on channel kj_context.';
