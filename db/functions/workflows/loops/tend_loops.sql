create or replace function kj_worker.tend_loops(worker uuid)
returns setof jsonb
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  target bigint;
  pass kernel.pass;
  turn kernel.turn;
  alive uuid[];
begin
  perform kernel.require_service();
  if not exists (select from kernel.pass p where p.ended_at is null) then
    return;
  end if;
  alive := array(select w.id from kernel.worker w where w.alive_until > (select kernel.waking_time()));
  for target in
    select h.context_id
    from kernel.pass p
    join kernel.turn t on t.id = p.turn_id
    join kernel.context c on c.id = p.loop_id
    join kernel.head h on h.context_id = p.loop_id
    where p.ended_at is null and worker = any (alive)
      and (c.state = 'archived' or t.ended_at is not null and (p.worker_id = any (alive)) is not true)
    for no key update of h skip locked
  loop
    -- Read again under the lock, since another worker may just have let go of it.
    select * into pass from kernel.pass p where p.loop_id = target and p.ended_at is null;
    continue when not found;
    select * into turn from kernel.turn t where t.id = pass.turn_id;
    begin
      if (select c.state from kernel.context c where c.id = target) = 'archived' then
        perform kernel.end_loop(target, 'stopped', 'its context was archived');
      elsif turn.is_over_budget then
        perform kernel.end_loop(target, 'out_of_budget', turn.error);
      elsif turn.state = 'cancelled' then
        perform kernel.end_loop(target, 'stopped', format('pass %s was interrupted', pass.number));
      elsif turn.state = 'failed' then
        perform kernel.end_pass(pass, 'unchecked', concat_ws('; ', turn.error, turn.hint));
        perform kernel.go_on(target);
      elsif kernel.is_at_work(turn.context_id) then
        -- A child that it left at work may still change the files, and wake it.
        null;
      elsif turn.state = 'completed' and (pass.worker_id = any (alive)) is not true and not exists (
        -- The folder is only on the host where the pass worked.
        select from kernel.context c join kernel.workspace w on w.name = c.workspace, kernel.worker k
        where c.id = turn.context_id and k.id = worker and k.host <> w.host
      ) then
        update kernel.pass p set worker_id = worker where p.turn_id = pass.turn_id;
      end if;
    exception when lock_not_available then
      -- Someone holds the pass's context open. That stalls this loop and no other.
      null;
    end;
  end loop;

  return query
  select jsonb_build_object(
    'turn', p.turn_id, 'command', l.check_command, 'seconds', l.check_seconds, 'cwd', l.cwd,
    'environment', l.environment, 'sandbox', l.sandbox, 'key_files', kernel.key_files(), 'commits', l.commits,
    'task', k.number, 'title', k.title, 'context_id', c.uid, 'performer', kernel.name_of(t.performer_id),
    'stray', p.process, 'folders', kernel.folders(c.id),
    'originals', (select o.described from kernel.originals o where o.context_id = p.loop_id)
  )
  from kernel.pass p
  join kernel.loop l on l.context_id = p.loop_id
  join kernel.loop_task k on (k.loop_id, k.number) = (p.loop_id, p.task)
  join kernel.turn t on t.id = p.turn_id
  join kernel.context c on c.id = t.context_id
  where p.ended_at is null and p.worker_id = worker;
end $$;

comment on function kj_worker.tend_loops is
  'Move on each loop whose turn has ended, taking the checks that no live worker has. Returns all of this worker''s.';
