create or replace function kj.run_schedule(name text, body text default null, delivery text default null)
returns kj.schedule_runs
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_scheduler('run');
  return kernel.start_on_demand(kernel.lock_schedule(name), 'hand', body, delivery);
end $$;

comment on function kj.run_schedule is
  'Start a run now, even of a paused schedule, unless the last is under way or the day''s budget is spent. The model is '
  'given `body` as untrusted data. Calls with the same `delivery` start one run.';
