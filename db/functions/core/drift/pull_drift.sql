create or replace function kj.pull_drift(target text, source text, focus text default null, budget integer default null)
returns kj.drifts
language sql security definer set search_path = ''
as $$
  select * from kernel.send_drift(
    'pull', kernel.find_context(source), kernel.lock_context(target), null, focus, false, budget
  )
$$;

comment on function kj.pull_drift is 'Bring a summary of another context into this one.';
