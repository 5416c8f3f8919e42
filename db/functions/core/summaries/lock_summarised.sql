create or replace function kernel.lock_summarised(summary kernel.summary)
returns kernel.context
language plpgsql
as $$
declare
  source kernel.context;
begin
  perform kernel.lock_contexts(array[summary.source_id]);
  select * into source from kernel.context c where c.id = summary.source_id;
  if kernel.require_version(source.id, null) <> summary.source_version then
    raise '% changed while it was being summarised, so no fork was made', to_json(source.label)
      using errcode = 'KJ705', hint = 'try again once it is quiet';
  end if;
  return source;
end $$;

comment on function kernel.lock_summarised is 'Lock the source of a summary, provided that it has not moved since.';
