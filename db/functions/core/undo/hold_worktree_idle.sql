create or replace function kj.hold_worktree_idle(context text)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
  -- Such as the fork in which its work goes on after a rewind.
  sharers bigint[] := array(
    select other.id from kernel.context own join kernel.context other on other.cwd = own.cwd and other.id <> own.id
    where own.id = target and own.cwd like '%/.kj/worktrees/%'
      and other.id is distinct from (kernel.acting_context()).id
  );
  busy text;
begin
  perform kernel.lock_contexts(sharers || target);
  select c.label into busy from kernel.turn t join kernel.context c on c.id = t.context_id
  where t.context_id = any (sharers) and t.ended_at is null limit 1;
  if found then
    raise '% has a turn under way in that folder', busy
      using errcode = 'KJR10', hint = 'see it out with `kj wait`, or use `kj interrupt`';
  end if;
  return kj.hold_idle(context);
end $$;

comment on function kj.hold_worktree_idle is
  'As kj.hold_idle, for a fork with a folder of its own and for every other context that works in that folder.';
