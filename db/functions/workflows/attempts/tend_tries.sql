create or replace function kj_worker.tend_tries(worker uuid)
returns jsonb
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  target bigint;
  alive uuid[];
begin
  perform kernel.require_service();
  if not exists (select from kernel.try t where t.ended_at is null) then
    return '{}';
  end if;
  alive := array(select w.id from kernel.worker w where w.alive_until > (select kernel.waking_time()));
  for target in
    select h.context_id from kernel.try t join kernel.head h using (context_id)
    where t.ended_at is null and worker = any (alive)
    for no key update of h skip locked
  loop
    begin
      perform kernel.tend_try(target, worker, alive);
    exception when lock_not_available then
      -- Someone holds an attempt's context open. That stalls this try and no other.
      null;
    end;
  end loop;

  return (
    select jsonb_build_object(
      'is_starting', coalesce(bool_or(a.leader_id is not null and t.created_at > kernel.now() - interval '10 seconds'), false),
      'steps', coalesce(jsonb_agg(jsonb_build_object(
        'step', case when a.start_digest is null then 'fill' else 'check' end, 'context_id', c.uid,
        'name', substring(a.folder from '[^/]+$'), 'home', t.cwd, 'source_id', source.uid, 'before', t.before_block,
        'protect', t.protect, 'provider', (select m.kind from kernel.casting m where m.context_id = c.id),
        'command', jsonb_build_object(
          'command', t.check_command, 'seconds', t.check_seconds, 'cwd', a.folder, 'environment', c.environment,
          'sandbox', t.sandbox, 'key_files', kernel.key_files(), 'folders', kernel.folders(c.id), 'stray', a.process,
          'originals', (select o.described from kernel.originals o where o.context_id = c.id)
        )
      )) filter (where a.worker_id = worker), '[]')
    )
    from kernel.try t
    join kernel.attempt a on a.try_id = t.context_id and a.ended_at is null
    join kernel.context c on c.id = a.context_id
    join kernel.context source on source.id = t.source_id
    where t.ended_at is null
  );
end $$;

comment on function kj_worker.tend_tries is
  'Move every try on. Returns the folders that this worker is to fill and the checks that it is to run, and whether '
  'any attempt is waiting for another''s reply to begin.';
