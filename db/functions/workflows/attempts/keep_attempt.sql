create or replace function kj.keep_attempt(context text)
returns uuid
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
  try kernel.try := kernel.lock_try(target);
  kept kj.attempts := kj.require_keepable(context);
  source kernel.context := (select c from kernel.context c where c.id = try.source_id);
  heir kernel.context;
begin
  if try.heir_id is not null then
    return (select c.uid from kernel.context c where c.id = try.heir_id);
  end if;
  perform kernel.end_try(try.context_id, kept.label || ' was kept');
  update kernel.attempt a set fate = case when a.context_id = target then 'kept' else 'dropped' end
  where a.try_id = try.context_id;

  -- A fork, since the attempt's own history of files is that of a folder that is about to go.
  heir := kernel.branch(target, kernel.require_version(target, null), left(kept.label, 95) || '-kept', null, null, try.cwd);
  update kernel.context c set parent_id = source.id, sandbox = source.sandbox, environment = source.environment
  where c.id = heir.id;
  perform kernel.tell_of_sandbox(heir.id) where heir.sandbox <> source.sandbox;
  perform kj.post_fact(heir.uid::text, 'attempt', format(
    'Your attempt %s, and was kept. Your copy is gone, and you now work in %s itself.',
    case kept.state when 'passed' then 'passed the check' when 'failed' then 'failed the check' else 'was not checked' end,
    try.cwd
  ));
  update kernel.try t set heir_id = heir.id where t.context_id = try.context_id;
  return heir.uid;
end $$;

comment on function kj.keep_attempt is
  'Record that an attempt is kept and the others dropped, and return the fork of it that goes on in the try''s folder, '
  'with the source''s sandbox and budget. `kj attempt keep` calls it, and moves the files.';
