create or replace function kj_worker.judge_connection(
  ask uuid, host text, policy jsonb, out verdict text, out rule text
)
language plpgsql stable security definer set search_path = ''
as $$
declare
  asked kernel.ask := (select a from kernel.ask a where a.id = ask);
  is_pinned boolean;
begin
  perform kernel.require_service();
  select j.verdict, j.rule, j.is_pinned into verdict, rule, is_pinned
  from kernel.turn t join kernel.context c on c.id = t.context_id,
    kernel.judge_host(c, host, policy || kernel.allowances(c.id), '{}') j
  where t.id = asked.turn_id;
  -- A host that the policy says must ask is not opened by a wider pattern that no reviewer was asked about.
  if verdict = 'ask' and exists (
    select from jsonb_array_elements(asked.statements) named
    where named @> '{"connects": true}' and kernel.covers_host(named -> 'words' ->> 1, host)
      and (not is_pinned or named ->> 'verdict' = 'ask')
  ) then
    verdict := 'allow';
    rule := 'allowed with its command';
  end if;
end $$;

comment on function kj_worker.judge_connection is
  'Whether a running command may reach HOST:PORT now. Only `allow` lets it through, so that nothing waits on a person.';
