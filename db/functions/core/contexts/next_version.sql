create or replace function kernel.next_version(target bigint)
returns bigint
language plpgsql
as $$
declare
  taken bigint;
begin
  -- After a crash, an asynchronous commit would let a version that followers saw be issued again.
  if current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;
  update kernel.head set version = version + 1 where context_id = target returning version into strict taken;
  -- NOTIFY holds a cluster-wide lock through the commit, so workers ring afterwards instead.
  if current_setting('kj.quiet', true) is distinct from 'on' then
    perform kernel.ring(target);
  end if;
  return taken;
end $$;

comment on function kernel.next_version is
  'Take a context''s next version. The row lock makes versions gapless and in commit order.';
