create or replace function kj.set_context(context text, model text default null, cwd text default null)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  chosen record := kernel.find_model(model);
begin
  if num_nonnulls(model, cwd) > 0 then
    update kernel.context c
    set backend_id = coalesce(chosen.backend_id, c.backend_id), model = coalesce(chosen.model, c.model),
      cwd = coalesce(kernel.require_absolute(set_context.cwd), c.cwd)
    where c.id = target;
    return kernel.record_change(target, 'changed', jsonb_build_object('model', model, 'cwd', cwd));
  end if;
  return kernel.describe_context(target);
end $$;

comment on function kj.set_context is 'Change a context''s BACKEND/MODEL or folder, from its next model call on. Null keeps a setting.';
