create or replace function kernel.idle_context(home kernel.context)
returns bigint
language plpgsql
as $$
declare
  side kernel.context := home;
  idle bigint;
  busy integer;
begin
  select min(c.id) filter (where t.id is null), count(t.id) into idle, busy
  from kernel.guest_context g
  join kernel.context c on c.id = g.context_id and c.state <> 'archived' and c.performer_id = home.performer_id
  left join kernel.turn t on t.context_id = c.id and t.ended_at is null
  where g.home_id = home.id;

  if idle is null and busy >= 16 then
    raise '% calls of % are already running or waiting for a reviewer', busy, home.label
      using errcode = 'KJS03', hint = 'wait for one to end; a reviewer sees them in `kj ledger list`';
  elsif idle is null then
    select kernel.free_label(home.label || '-side'), home.id, null, null
    into side.label, side.parent_id, side.base_id, side.base_version;
    idle := (kernel.insert_context(side)).id;
    insert into kernel.guest_context values (idle, home.id, home.cwd);
  end if;

  perform from kernel.head where context_id = idle for no key update;
  -- Whatever holds at home holds for this call. And no process starts where another's `cd` ended.
  update kernel.context c
  set cwd = home.cwd, sandbox = home.sandbox, bindings = home.bindings, environment = home.environment,
    workspace = home.workspace, planning = home.planning, reviewer_id = home.reviewer_id, shell_folder = null
  where c.id = idle and (c.id <> home.id or c.shell_folder is not null);
  return idle;
end $$;

comment on function kernel.idle_context is
  'Lock a context in which a guest''s next call can run: its locked home, or if that has a live turn, a side context.';
