create or replace function kernel.fail_summary(scribe bigint, error text, hint text)
returns void
language plpgsql
as $$
declare
  failed kernel.summary;
begin
  update kernel.summary s set state = 'failed', error = fail_summary.error, hint = fail_summary.hint
  where s.scribe_id = scribe and s.state = 'pending'
  returning * into failed;
  if found then
    update kernel.drift set state = 'failed' where id = failed.drift_id and state = 'summarising';
    perform kernel.archive(scribe);
  end if;
end $$;

comment on function kernel.fail_summary is
  'If a locked context is a scribe at work, record why its summary will not be used.';
