create or replace function kernel.record_findings(ask uuid, moment text, findings jsonb)
returns void
language sql
as $$
  insert into kernel.finding (ask_id, hook, moment, verdict, message, warning, created_at)
  select ask, f.hook, moment, f.verdict, f.message,
    case when f.verdict not in ('passed', 'logged') then kernel.describe_finding(f.hook, f.verdict, f.message) end,
    kernel.now()
  from jsonb_to_recordset(findings) f (hook text, verdict text, message text)
$$;

comment on function kernel.record_findings is 'Keep what the hooks made of a call, before it ran or after.';
