create or replace function kj.set_context(
  context text, model text default null, cwd text default null, sandbox boolean default null
)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  wanted kernel.context := (select c from kernel.context c where c.id = target);
  was_confined boolean := wanted.sandbox;
begin
  if num_nonnulls(model, cwd, sandbox) = 0 then
    return kernel.describe_context(target);
  elsif not sandbox and (kernel.acting_context()).id is not null then
    raise 'a sandbox cannot be lifted from a model''s shell or from rc'
      using errcode = 'KJ316', hint = 'ask to run one command outside it, or say what you need';
  end if;
  if model is not null then
    select * into wanted.backend_id, wanted.model from kernel.find_model(model);
  end if;
  wanted.sandbox := coalesce(sandbox, wanted.sandbox);
  if cwd is not null then
    wanted.cwd := kernel.require_absolute(cwd);
    wanted.shell_folder := null;
    wanted := kernel.confine(wanted);
    -- What was approved for the session was approved in the old folder.
    perform kernel.forget_session_rules(target);
    perform kernel.enqueue_rc(target, 'attach');
  end if;
  update kernel.context c set backend_id = wanted.backend_id, model = wanted.model, cwd = wanted.cwd,
    sandbox = wanted.sandbox,
    shell_folder = wanted.shell_folder
  where c.id = target;
  perform kernel.tell_of_sandbox(target) where wanted.sandbox <> was_confined;
  return kernel.record_change(target, 'changed', jsonb_build_object('model', model, 'cwd', cwd, 'sandbox', sandbox));
end $$;

comment on function kj.set_context is
  'Change a context''s BACKEND/MODEL, folder or sandbox, from its next step on. Null keeps a setting.';
