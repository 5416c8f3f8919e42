create or replace function kernel.insert_context(fresh kernel.context)
returns kernel.context
language plpgsql
as $$
declare
  wanted text := kernel.require_name('label', fresh.label);
begin
  insert into kernel.context (
    label, type, parent_id, base_id, base_version, creator_id, performer_id, backend_id, model, cwd, created_at
  ) values (
    wanted, fresh.type, fresh.parent_id, fresh.base_id, coalesce(fresh.base_version, 0), kernel.actor(),
    fresh.performer_id, fresh.backend_id, fresh.model, kernel.require_absolute(fresh.cwd), kernel.now()
  )
  on conflict do nothing
  returning * into fresh;
  if not found then
    raise 'there is already a context %', to_json(wanted) using errcode = 'KJ305', hint = 'choose another label';
  end if;

  -- A fork appends after every key that its base has ever used.
  insert into kernel.head (context_id, version, appends)
  values (fresh.id, fresh.base_version, coalesce((select appends from kernel.head where context_id = fresh.base_id), 0));
  perform kernel.record_event(fresh.id, 'context', jsonb_build_object('state', 'created', 'label', wanted));
  return fresh;
end $$;

comment on function kernel.insert_context is 'Store a new context, created by the caller, with its head and first version.';
