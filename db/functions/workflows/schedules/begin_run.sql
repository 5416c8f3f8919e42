create or replace function kj_worker.begin_run(run bigint, worker uuid, prepared jsonb, problem text)
returns boolean
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  r kernel.schedule_run := kernel.lock_held_run(run, worker, 'starting');
  s kernel.schedule := (select k from kernel.schedule k where k.context_id = r.schedule_id);
  before text := current_setting('kj.actor', true);
  here kernel.context;
  job uuid;
begin
  if r.id is null then
    return false;
  elsif problem is not null then
    perform kernel.end_run(run, 'failed', 'it could not start: ' || problem);
    return false;
  end if;
  perform set_config('kj.actor', s.owner_id::text, true);
  perform kernel.lock_contexts(array[r.context_id]);
  r.folder := prepared ->> 'folder';
  update kernel.context c set cwd = coalesce(r.folder, c.cwd) where c.id = r.context_id returning * into here;
  perform kernel.enqueue_rc(here.id, 'create');
  perform kj.post_fact(here.uid::text, 'copy', caveats)
  from nullif(prepared ->> 'caveats', '') caveats where caveats is not null;
  perform kj.post_fact(here.uid::text, 'schedule', kernel.run_briefing(s, r));

  if s.kind = 'prompt' then
    perform kj.drive(here.uid::text, s.prompt);
  elsif s.kind = 'loop' then
    job := (kj.start_loop(
      here.label || '-loop',
      case when s.own_files then kernel.tick_finished_tasks(s, prepared -> 'tasks') else prepared -> 'tasks' end,
      s.check_command, here.cwd, prepared ->> 'plan', model => s.model,
      sandbox => s.sandbox, check_seconds => s.check_seconds, environment => s.environment,
      originals => prepared -> 'originals', briefing => kernel.run_briefing(s, r)
    )).id;
    -- So that the run's budget and the schedule's rules reach its passes.
    update kernel.context c set parent_id = here.id where c.uid = job;
    update kernel.loop l set is_scheduled = true from kernel.context c where c.uid = job and l.context_id = c.id;
  else
    select a.try_id into job from kj.start_try(
      'try-' || left(gen_random_uuid()::text, 8), here.uid::text, s.prompt, s.check_command,
      array_fill(null::text, array[s.attempts]), protect => s.protect, sandbox => s.sandbox,
      check_seconds => s.check_seconds, import_paths => array(select jsonb_array_elements_text(prepared -> 'import_paths'))
    ) a;
    if (select c.parent_id from kernel.context c where c.uid = job) <> here.id then
      raise 'the same try is already running in that folder' using errcode = 'KJW40', hint = 'see `kj attempt list`';
    end if;
  end if;
  perform kj.conclude(here.uid::text) where job is not null;
  update kernel.schedule_run k
  set state = 'running', worker_id = null, folder = r.folder, job_id = (select c.id from kernel.context c where c.uid = job)
  where k.id = run;
  perform set_config('kj.actor', coalesce(before, ''), true);
  return true;
exception when sqlstate 'KJ000' then
  perform kernel.end_run(run, 'failed', 'it could not start: ' || sqlerrm);
  return false;
end $$;

comment on function kj_worker.begin_run is
  'Start the prompt, loop or try of a run whose files a worker has prepared, and return whether it started.';
