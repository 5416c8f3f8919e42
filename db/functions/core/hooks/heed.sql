create or replace function kernel.heed(judged jsonb, findings jsonb)
returns jsonb
language plpgsql immutable
as $$
declare
  worst record;
begin
  select f.* into worst from jsonb_to_recordset(findings) f (hook text, verdict text, message text)
  where f.verdict in ('denied', 'asked', 'failed')
  order by array_position('{denied,asked,failed}', f.verdict) limit 1;
  if not found or judged ->> 'verdict' = 'deny' then
    return judged;
  end if;
  return judged || jsonb_build_object(
    'verdict', case worst.verdict when 'denied' then 'deny' else 'ask' end,
    'rule', kernel.describe_finding(worst.hook, worst.verdict, worst.message)
  );
end $$;

comment on function kernel.heed is
  'Tighten a judgement by what hooks and the scorer found. Nothing here can loosen it, and one that failed asks.';
