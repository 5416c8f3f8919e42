create or replace function kernel.judge_host(
  here kernel.context, host text, policy jsonb, exact bigint[], out verdict text, out rule text, out is_pinned boolean
)
language plpgsql stable
as $$
begin
  -- A denial always wins. Otherwise a plain name beats a wildcard, and then it goes as for a command.
  select p.verdict, p.title, p.verdict = 'ask' into verdict, rule, is_pinned
  from jsonb_to_recordset(policy) p (verdict text, words text[], type text, title text)
  where p.words[1] = 'connect' and coalesce(p.type, here.type) = here.type and case cardinality(p.words)
    when 1 then p.verdict <> 'allow'
    when 2 then kernel.covers_host(p.words[2], host, on_any_port => p.verdict <> 'allow')
  end
  order by p.verdict = 'deny' desc, starts_with(p.words[2], '*') nulls last, length(p.words[2]) desc, p.type is null,
    p.verdict = 'allow'
  limit 1;
  if not found then
    select 'remembered rule ' || min(r.id) into rule
    from kernel.rules_for(here, true, false) r join kernel.ask approved on approved.id = r.ask_id
    where (r.reach = 'host' and r.prefix[1] = 'connect' and kernel.covers_host(r.prefix[2], host))
      or (r.id = any (exact) and approved.options -> 'hosts' ? host);
    verdict := case when rule is null then 'ask' else 'allow' end;
    rule := coalesce(rule, 'built in: each new host asks');
    is_pinned := false;
  end if;
end $$;

comment on function kernel.judge_host is 'Whether a confined command may reach a host: the policy file, then learned rules.';
