create or replace function kernel.offer_rules(ask uuid, chosen text[])
returns jsonb
language plpgsql stable security definer set search_path = ''
as $$
declare
  asked kernel.ask := (select a from kernel.ask a where a.id = ask);
  label text := (
    select c.label from kernel.turn t join kernel.context c on c.id = t.context_id where t.id = asked.turn_id
  );
  schedule text := (
    select c.label from kernel.turn t join kernel.context c on c.id = kernel.schedule_over(t.context_id) where t.id = asked.turn_id
  );
  reviewer integer := coalesce(
    (select f.reviewer_id from kernel.referral f where f.ask_id = ask order by f.id desc limit 1), asked.reviewer_id
  );
begin
  return coalesce(jsonb_agg(to_jsonb(offer) - 'n' order by offer.family, offer.n), '[]')
  from (
    select n, scope as remember, r.prefix is not null as family,
      string_agg(kernel.describe_rule(
        scope, case scope when 'schedule' then schedule else label end, asked.cwd, asked.tool, r.prefix,
        kernel.reach_of(asked.statements, r.prefix)
      ), ' ' order by r.prefix) as allows,
      min((
        select format('This call would still ask, since it reaches %s.', min(beyond))
        from jsonb_array_elements(asked.statements) s, kernel.beyond_rule(scope, r.prefix, s, asked.statements) beyond
        where beyond is not null and s ->> 'verdict' = 'ask'
          and (r.prefix is null or kernel.begins_with(s -> 'words', r.prefix))
        having count(*) > 0
      )) as caveat
    from unnest('{session,schedule,project,always}'::text[]) with ordinality scopes (scope, n), (
      select null::text[] where chosen is null and asked.variables = '{}'
      union all select f.prefix from kernel.families(asked.statements, chosen) f
    ) r (prefix)
    where (scope = 'session' or reviewer = kernel.default_reviewer()) and (scope <> 'schedule' or schedule is not null)
    group by n, scope, r.prefix is not null
  ) offer;
end $$;

comment on function kernel.offer_rules is
  'Each way in which an ask''s reviewer could remember it, with what the rules would allow.';

grant execute on function kernel.offer_rules to public;
