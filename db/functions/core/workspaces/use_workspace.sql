create or replace function kj.use_workspace(context text, workspace text)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  chosen kernel.workspace := (select w from kernel.workspace w where w.name = use_workspace.workspace);
begin
  perform kernel.require_person('choose a workspace');
  if workspace is not null and chosen.name is null then
    raise 'there is no workspace %', to_json(workspace) using errcode = 'KJ321', hint = 'see `kj workspace list`';
  end if;
  update kernel.context c set workspace = chosen.name, cwd = coalesce(c.cwd, (chosen.writable || chosen.read_only)[1])
  where c.id = target;
  perform kj.post_fact(context, 'workspace', coalesce(
    nullif(concat_ws(' ',
      'Besides its own folder, this context may change: ' || nullif(array_to_string(chosen.writable, ', '), '') || '.',
      'It may read, and not change: ' || nullif(array_to_string(chosen.read_only, ', '), '') || '.'
    ), ''),
    'This context works in its own folder only.'
  ));
  return kernel.record_change(target, 'changed', jsonb_build_object('workspace', coalesce(workspace, '')));
end $$;

comment on function kj.use_workspace is
  'Add a workspace''s folders to a context''s own, and leave its jobs to that host''s workers. Null takes it away.';
