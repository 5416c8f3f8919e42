create or replace function kernel.take_contexts()
returns bigint[]
language plpgsql
as $$
declare
  given record;
  taken bigint[] := '{}';
begin
  for given in
    select a.key, a.local_id, a.local_uid, r.*, t.name as type, t.performer_id
    from kernel.arrivals('context') a, jsonb_to_record(a.record) r (
      label text, context_type text, cwd text, state text, base text, base_version bigint, forked_version bigint,
      level smallint, version bigint, pruned_version bigint, appends bigint, created_at timestamptz, active_at timestamptz
    ), kernel.find_type(coalesce((select t.name from kernel.context_type t where t.name = r.context_type), 'default')) t
    order by a.local_id
  loop
    if (0 <= given.base_version and given.base_version <= given.version and given.version < 1e15
      and given.appends between 0 and 1e8 and (given.base is not null or given.base_version = 0)) is not true
    then
      perform kernel.refuse_export(format('the versions of %s are out of range', to_json(given.label)));
    end if;
    -- A file grants nothing: no tools, sandbox, environment, model, performer or reviewer. No rc runs until it is taken up.
    insert into kernel.context (
      id, uid, label, type, creator_id, performer_id, cwd, sandbox, base_id, base_version, forked_version, level, state,
      defers_setup, created_at, deleted_at
    ) overriding system value values (
      given.local_id, given.local_uid,
      kernel.require_name('label', case given.state when 'deleted' then given.label else kernel.imported_label(given.label) end),
      given.type, kernel.actor(), given.performer_id, kernel.require_absolute(given.cwd), false,
      kernel.arrived_id('context', given.base), given.base_version, given.forked_version, given.level,
      case when given.state in ('archived', 'deleted') then 'archived' else 'concluded' end,
      true, given.created_at, case given.state when 'deleted' then kernel.now() end
    );
    insert into kernel.head (context_id, version, appends, pruned_version, active_at)
    values (given.local_id, given.version, given.appends, given.pruned_version, least(given.active_at, kernel.now()));
    insert into kernel.origin (context_id, tool, conversation, created_at)
    select given.local_id, 'kaijutsu-whole', concat_ws('/', given.key, nullif(given.local_uid, given.key::uuid)), kernel.now()
    where given.state <> 'deleted';
    taken := taken || given.local_id;
  end loop;

  update kernel.context c set parent_id = parent.id
  from kernel.arrivals('context') a, kernel.context parent
  where c.id = a.local_id and parent.id = kernel.arrived_id('context', a.record ->> 'parent')
    and (parent.deleted_at is null or c.deleted_at is not null);
  if cardinality(taken) <> (
    with recursive rooted (id) as (
      select c.id from kernel.context c where c.id = any (taken) and c.parent_id is null
      union all
      select c.id from rooted join kernel.context c on c.parent_id = rooted.id
    )
    select count(*) from rooted
  ) then
    perform kernel.refuse_export('a context is below itself');
  end if;
  return taken;
end $$;

comment on function kernel.take_contexts is 'Store the export''s contexts, none of them open, and give their ids.';
