create or replace function kernel.enqueue(
  target bigint, kind text, turn bigint default null, argument jsonb default null
)
returns void
language plpgsql
as $$
begin
  insert into kernel.job (context_id, kind, turn_id, argument, available_at)
  values (target, kind, turn, argument, kernel.now());
  perform pg_notify('kj_work', '');
end $$;

comment on function kernel.enqueue is 'Queue a job behind the others of a locked context, and wake the workers.';
