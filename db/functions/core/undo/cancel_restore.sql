create or replace function kj.cancel_restore(restore bigint)
returns void
language sql security definer set search_path = ''
as $$
  select kernel.actor();
  delete from kernel.checkpoint k where k.id = restore and k.closed_at is null and k.cause <> 'call';
$$;

comment on function kj.cancel_restore is 'Forget a restore that changed nothing after all.';
