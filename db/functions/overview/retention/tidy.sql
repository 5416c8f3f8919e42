create or replace function kj_worker.tidy()
returns void
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  churned record;
  few boolean;
begin
  perform kernel.require_service();
  delete from kernel.token where id in (
    -- A lease's holder may only be asleep, and can renew it while the row is there.
    select id from kernel.token
    where expires_at < kernel.now() - case when lease is null then interval '1 day' else interval '30 days' end
    for update skip locked
  );
  delete from kernel.keyed_request where (character_id, key) in (
    select character_id, key from kernel.keyed_request
    where created_at < (select kernel.now() - interval '1 day') for update skip locked
  );

  -- Vacuum never shrinks an index. Writers wait for a rebuild, so only one of few rows is rebuilt.
  for churned in
    select i.indrelid::regclass as rows, i.indexrelid::regclass as index, pg_relation_size(i.indexrelid) as bytes
    from pg_index i
    where i.indrelid = any (array['kernel.delta', 'kernel.job', 'kernel.cue', 'kernel.hold']::regclass[])
      and pg_relation_size(i.indexrelid) > 256 * 1024
  loop
    execute format('select count(*) < $1 from (select from %s limit $1) live', churned.rows)
    into few using least(churned.bytes / 200, 50000);
    begin
      if few then
        execute format('reindex index %s', churned.index);
      end if;
    exception when lock_not_available then
      null;  -- It is in use. The next sweep tries again.
    end;
  end loop;
end $$;

comment on function kj_worker.tidy is
  'Delete expired sessions and kept replies, and rebuild the indexes that pruning has left nearly empty.';
