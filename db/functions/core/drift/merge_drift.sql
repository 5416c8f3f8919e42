create or replace function kj.merge_drift(
  context text, content text default null, focus text default null, budget integer default null
)
returns kj.drifts
language plpgsql security definer set search_path = ''
as $$
declare
  source bigint := kernel.find_context(context);
begin
  return kernel.send_drift(
    'merge', source, kernel.find_context(context || '.parent'), content, focus, false, budget,
    (select c.forked_version from kernel.context c where c.id = source)
  );
end $$;

comment on function kj.merge_drift is
  'Send a fork''s parent some text; with none, a summary of what happened since the fork.';
