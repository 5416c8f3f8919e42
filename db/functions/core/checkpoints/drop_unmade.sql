create or replace function kj_worker.drop_unmade(changes bigint[])
returns void
language sql security definer set search_path = ''
as $$
  select kernel.require_service();
  delete from kernel.file_change f using kernel.checkpoint k
  where f.id = any (changes) and k.id = f.checkpoint_id
    and f.id in (select u.id from kernel.unconfirmed_changes(k.context_id) u);
$$;

comment on function kj_worker.drop_unmade is
  'Forget changes that a file tool recorded, and was cut off before it could make.';
