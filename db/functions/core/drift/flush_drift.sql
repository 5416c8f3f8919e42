create or replace function kj.flush_drift(context text)
returns setof kj.drifts
language plpgsql security definer set search_path = ''
as $$
declare
  source bigint := kernel.find_context(context);
  targets bigint[] := array(select target_id from kernel.drift where source_id = source and state = 'staged');
  staged bigint;
begin
  perform kernel.lock_contexts(targets);
  -- Read again under the targets' locks, so that two flushes deliver each drift once.
  for staged in
    select id from kernel.drift where source_id = source and state = 'staged' and target_id = any (targets) order by id
  loop
    perform kernel.deliver(staged);
    return query select * from kj.drifts where id = staged;
  end loop;
end $$;

comment on function kj.flush_drift is 'Deliver everything that a context has staged, in one transaction.';
