create or replace function kernel.insert_context(
  fresh kernel.context, forked_at bigint default 0, set_up_at bigint default null
)
returns kernel.context
language plpgsql
as $$
declare
  wanted text := kernel.require_name('label', fresh.label);
begin
  fresh.sandbox := kj.is_sandboxed(fresh.cwd, fresh.sandbox);
  fresh := kernel.confine(fresh);
  perform kernel.require_active(fresh.performer_id);
  insert into kernel.context (
    label, type, parent_id, base_id, base_version, creator_id, performer_id, backend_id, model, cwd, window_prefix,
    window_last, reviewer_id, sandbox, bindings, environment, workspace, planning, janitor, created_at, forked_version,
    setup_version, level, ceiling, has_first_loadout
  ) values (
    wanted, fresh.type, fresh.parent_id, fresh.base_id, coalesce(fresh.base_version, 0), kernel.actor(),
    fresh.performer_id, fresh.backend_id, fresh.model, kernel.require_absolute(fresh.cwd), fresh.window_prefix,
    fresh.window_last, fresh.reviewer_id, fresh.sandbox, coalesce(fresh.bindings, '{}'),
    coalesce(fresh.environment, (kernel.acting_context()).environment, '{}'), fresh.workspace, fresh.planning,
    coalesce(fresh.janitor, false), kernel.now(), forked_at, set_up_at, coalesce(fresh.level, 0), fresh.ceiling,
    coalesce(fresh.has_first_loadout, false)
  )
  on conflict do nothing
  returning * into fresh;
  if not found then
    perform kernel.refuse_label(wanted);
  end if;

  -- The foreign key has waited for any deletion of the parent, and holds off a later one.
  perform kernel.refuse_deleted(fresh.parent_id);
  -- A fork appends after every key that its parent has ever used.
  insert into kernel.head (context_id, version, appends, active_at) values (
    fresh.id, fresh.base_version, coalesce((select appends from kernel.head where context_id = fresh.parent_id), 0),
    fresh.created_at
  );
  perform kernel.note_change(fresh.id, 'created', jsonb_build_object('label', wanted));
  return fresh;
end $$;

comment on function kernel.insert_context is
  'Store a new context, created by the caller, with its head and first version.';
