create or replace function kj.push_drift(
  source text, target text, content text default null, stage boolean default false, focus text default null,
  budget integer default null
)
returns kj.drifts
language sql security definer set search_path = ''
as $$
  select * from kernel.send_drift(
    'push', kernel.find_context(source), kernel.find_context(target), content, focus, stage, budget
  )
$$;

comment on function kj.push_drift is
  'Send text to another context; with none, a summary of the source. `stage` holds it for a flush.';
